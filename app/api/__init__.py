"""What a command can do from a laptop as well as on the service's host, and the HTTP API that carries it."""
