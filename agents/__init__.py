"""The four agents, as plain typed functions."""
