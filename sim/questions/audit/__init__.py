"""How far is a bot from perfect play, and where?"""
