"""One module a screen, each with a `show()`."""
