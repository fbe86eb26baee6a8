"""How is the game played perfectly?"""
