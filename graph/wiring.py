"""The agents, in an order in which each comes after those that it names."""

from agents import correlator, moment_extractor, synthesizer, topic_identifier

AGENTS = (
    topic_identifier.AGENT,
    moment_extractor.AGENT,
    correlator.AGENT,
    synthesizer.AGENT,
)
