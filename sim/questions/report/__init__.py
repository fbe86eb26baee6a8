"""What does this folder hold?"""
