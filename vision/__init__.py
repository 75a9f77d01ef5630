"""From the picture to key frames and their text."""

from inference.runtime import configure_libraries

configure_libraries()
