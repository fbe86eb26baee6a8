"""One game in plain Python, and the dice that it is played with."""
