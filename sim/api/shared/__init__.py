"""The machinery behind the commands. What belongs to one kind of question has a folder."""
