"""From people's files to cases that are ready to seal, at the terminal."""
