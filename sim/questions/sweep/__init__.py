"""Which setting of a bot is best?"""
