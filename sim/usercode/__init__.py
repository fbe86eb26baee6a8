"""Handling a user's code: its imports, its fingerprint, its time limit and its pickle."""
