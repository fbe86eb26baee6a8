"""The table in a browser: pages that are views on the game log, coach and review of `play`."""
