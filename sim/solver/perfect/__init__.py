"""Perfect play: the sweep that finds it on any board, and the policies that follow from it."""
