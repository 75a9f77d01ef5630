"""Finds who speaks when, and what the speakers are called."""
