"""How do a bot's single turns go?"""
