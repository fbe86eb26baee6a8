"""Planning a tournament, running it, and taking it up again."""
