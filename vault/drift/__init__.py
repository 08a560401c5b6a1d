"""The drift monitor's state, and what is released of it."""
