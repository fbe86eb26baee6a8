"""What should I do with this throw?"""
