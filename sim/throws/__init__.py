"""What a throw is worth. This is the only stage that knows the combinations."""
