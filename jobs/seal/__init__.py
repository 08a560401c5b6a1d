"""Tries and probes."""
