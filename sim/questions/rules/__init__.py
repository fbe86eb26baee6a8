"""What do these rules say?"""
