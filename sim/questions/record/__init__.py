"""What happened in every turn and every decision of these games?"""
