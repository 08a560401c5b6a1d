"""A custodian's work at the terminal."""
