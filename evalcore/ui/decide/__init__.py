"""The parts of the Decide screen."""
