"""What every stage needs: errors, limits, typed input, files and progress."""
