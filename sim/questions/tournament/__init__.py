"""Which bot is the strongest?"""
