"""Realistic stand-ins for identifiers."""
