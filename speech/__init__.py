"""From sound or captions to a transcript."""

from inference.runtime import configure_libraries

configure_libraries()
