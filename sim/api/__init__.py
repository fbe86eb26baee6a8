"""The public functions. Only this stage turns names into bots."""
