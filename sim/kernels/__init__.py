"""The parts of compiled code: decorators, dice, rows of floats and a queue of work."""
