"""Exact methods: perfect play, matches without sampling, and what mistakes cost."""
