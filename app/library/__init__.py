"""The library: search, questions, guides and imports, over what is stored."""
