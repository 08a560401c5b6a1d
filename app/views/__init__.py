"""What the gate releases, as the terminal shows it."""
