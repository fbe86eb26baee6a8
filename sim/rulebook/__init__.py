"""Rule sets: their keys, presets, files and wording."""
