"""Shared types, protocols and errors, and the one way to open a media file."""
