"""The workspace: one SQLite file with runs, judge answers, labels and decisions."""
