"""Implementations of speech.engine.Engine."""
