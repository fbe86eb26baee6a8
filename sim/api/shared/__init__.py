"""The machinery behind the commands: option checks, win rates and tournament runs."""
