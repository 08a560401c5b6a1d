"""Disputes, grades and the judge check, as values and rules."""
