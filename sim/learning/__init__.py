"""A reference learner. It knows the rules, and the import layers keep the solver from it."""
