"""Exact methods for tables of any size."""
