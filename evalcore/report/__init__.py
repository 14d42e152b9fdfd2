"""HTML for the app and the report alike, and the files that CI reads."""
