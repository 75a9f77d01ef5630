"""The correlator finds where the screen and the speaker agree, differ, or say something alone."""

from agents.base import Agent
from agents.correlator.llm import compare_with_models
from agents.correlator.local import correlate

AGENT = Agent("correlator", correlate, after=("topic_identifier", "moment_extractor"), improve=compare_with_models)
