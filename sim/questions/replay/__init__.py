"""What happened in one game of a saved tournament?"""
