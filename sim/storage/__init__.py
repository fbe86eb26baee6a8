"""What a saved run is on disk, and how it is written, checked and read again."""
