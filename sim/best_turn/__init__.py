"""The best play of one turn, for any goal, and the cut-offs that follow from it."""
