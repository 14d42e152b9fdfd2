"""A policy, and the verdicts that it gives on a run."""
