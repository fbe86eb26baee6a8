"""What are these bots' exact chances?"""
