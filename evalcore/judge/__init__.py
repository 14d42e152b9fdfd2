"""Judges: what a question is, who answers it, and what is done when they fail."""
