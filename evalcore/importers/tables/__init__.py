"""Tables: one column per metric, or one row per case and metric."""
