"""Exact methods for the game of two."""
