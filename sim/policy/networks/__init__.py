"""What a learning agent sees, and the policies of functions that answer in batches."""
