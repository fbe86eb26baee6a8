"""Spreading a run's games over cores or a cluster."""
