"""Entry points and operation: the API, the command line, jobs and storage."""

import gc

from inference.runtime import configure_libraries

configure_libraries()
gc.set_threshold(50_000)  # At the default, a fifth of the time to start goes to collecting nothing.
