"""What `advise` and `play` rate moves with."""
