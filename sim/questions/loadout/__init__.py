"""Which of my dice should I bring?"""
