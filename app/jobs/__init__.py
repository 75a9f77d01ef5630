"""Durable jobs: intake, the pipeline, and the processes that run it."""
