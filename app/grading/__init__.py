"""Grading at the terminal."""
