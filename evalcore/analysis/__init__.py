"""Scores, labels and a policy in; out come the numbers that the app, the commands and the report show."""
