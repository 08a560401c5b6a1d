"""Calling models: runs, judging, drift and schedules."""
