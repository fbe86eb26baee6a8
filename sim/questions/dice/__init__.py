"""What do these dice do?"""
