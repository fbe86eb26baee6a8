"""What each command returns: its figures, and how they are shown and saved."""
