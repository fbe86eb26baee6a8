"""What is this throw worth?"""
