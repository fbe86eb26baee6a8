"""Learning to play: the reference learner, and data to train another."""
