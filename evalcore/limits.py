"""The most that evalcore takes in. docs/formats.md lists these for users."""

MAX_FILE_BYTES = 1024**3
MAX_UNPACKED_BYTES = 2 * 1024**3
MAX_NESTING = 100
MAX_CASES = 2_000_000
MAX_METRICS = 200
