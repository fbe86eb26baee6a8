"""Which house rules should we play?"""
