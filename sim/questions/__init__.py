"""The questions that users ask. Each has a folder, with its function, result, page and plots."""
