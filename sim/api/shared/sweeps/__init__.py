"""Judging settings, for `sweep` and `tune`."""
