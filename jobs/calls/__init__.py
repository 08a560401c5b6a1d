"""Reaching models and apps."""
