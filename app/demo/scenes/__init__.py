"""The demo's scenes. Each has `play(stage)`."""
