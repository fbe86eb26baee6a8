"""Bots, and the policies that turn any of them into moves for kernels."""
