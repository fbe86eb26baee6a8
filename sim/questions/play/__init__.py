"""A game at the keyboard, with a coach and a review."""
