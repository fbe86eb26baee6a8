"""The card: a way to play that fits on one page, and that a person can follow at the table."""
