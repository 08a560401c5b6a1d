"""Putting disputes before people, and acting on what they say."""
