"""The compiled engine, which plays hundreds of games side by side."""
