"""The parts of the Score screen."""
