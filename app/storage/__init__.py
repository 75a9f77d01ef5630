"""The data folder: records and files."""
