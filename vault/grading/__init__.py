"""Disputes, grades and corrected references."""
