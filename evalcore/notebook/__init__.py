"""evalcore in a notebook: how results display, and the live sliders as a widget."""
