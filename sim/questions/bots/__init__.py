"""Which bots are there, and how is one made from a solver or a network?"""
