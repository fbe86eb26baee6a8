"""Bots' names, the files that hold them, and the trials that they must pass."""
