"""A game at the keyboard, and its review."""
