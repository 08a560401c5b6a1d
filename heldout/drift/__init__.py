"""Telling a real change in a candidate from chance, and saying so."""
