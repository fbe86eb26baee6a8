"""What given policies come to: their win chances, where they get to, and what they lose."""
