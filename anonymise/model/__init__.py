"""The name model: fetching it, converting it and running it."""
