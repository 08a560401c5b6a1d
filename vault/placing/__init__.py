"""Taking cases in, and choosing their side."""
