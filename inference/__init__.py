"""The model cache and the embedding models."""

from inference.runtime import configure_libraries

configure_libraries()
