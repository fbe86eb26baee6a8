"""What every stage needs: errors, limits, typed input, options, files and progress."""
