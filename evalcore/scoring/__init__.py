"""The only place that spends judge calls."""
