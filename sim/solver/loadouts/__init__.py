"""The best loadout from the dice that one owns."""
