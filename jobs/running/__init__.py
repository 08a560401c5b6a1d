"""Runs, from the request to the last follow-up."""
