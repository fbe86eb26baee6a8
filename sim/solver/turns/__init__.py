"""Single turns: following a policy through one, and playing one for a goal of its own."""
