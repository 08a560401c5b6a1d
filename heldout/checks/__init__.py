"""Scoring one output against one case. Nothing here calls a model."""
