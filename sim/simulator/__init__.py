"""Playing many games, throw by throw."""
