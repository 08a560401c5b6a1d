"""What keeps a seal worth having: tries, tokens, canaries and probes."""
