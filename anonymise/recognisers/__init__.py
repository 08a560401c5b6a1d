"""What Presidio is given to look for. Every recogniser reads folded text."""
