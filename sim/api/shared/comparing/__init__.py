"""The rule sets of a comparison, and their figures."""
