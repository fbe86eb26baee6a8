"""The kinds of bot that a user can write, and their parameters."""
