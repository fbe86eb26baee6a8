"""The public functions, with one module for each command."""
