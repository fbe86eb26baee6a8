"""Good play at a table that is too large to solve."""
