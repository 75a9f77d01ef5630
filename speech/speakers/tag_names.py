"""Names speakers by the tag that a video call shows for whoever is speaking."""

from collections import Counter
from collections.abc import Callable, Mapping, Sequence
from typing import NamedTuple

from rapidfuzz import fuzz

from domain.evidence import NameTag
from domain.report import Segment

ReadTags = Callable[[Sequence[float]], Mapping[float, Sequence[NameTag]]]
"""Takes times, and returns the labels that are on screen at each."""

# The screen is read during this many of each speaker's longest sentences.
_SAMPLES_PER_SPEAKER = 4
# A call switches to a new speaker after about a second, so shorter sentences are not used, and others are read late.
_MIN_SENTENCE_S = 2.0
_SAMPLE_POSITION = 0.75
# Tags whose corners are this close, in fractions of the picture, are in the same place.
_SAME_PLACE = 0.04
# Texts with this similarity, out of 100, are readings of one tag.
_SAME_TEXT = 88


class TagMatch(NamedTuple):
    tag: NameTag
    segment_id: str


class _Sample(NamedTuple):
    segment_id: str
    tags: Sequence[NameTag]


def match_name_tags(
    sentences: Mapping[str, Sequence[Segment]], read_tags: ReadTags, is_person: Callable[[str], bool]
) -> dict[str, TagMatch]:
    """Return the tag of each speaker who has one. `sentences` maps the speakers to what they say.

    A label counts only if it follows the voice: it is there while one speaker talks and not while the others do, and
    another speaker has their own in the same place, or in another highlighted tile.
    """
    times = {speaker: _sample_times(segments) for speaker, segments in sentences.items()}
    if sum(map(bool, times.values())) < 2:
        return {}
    shown = read_tags([time for own in times.values() for time in own.values()])
    samples = {
        speaker: [_Sample(segment_id, _prefer_highlighted(shown.get(time, []))) for segment_id, time in own.items()]
        for speaker, own in times.items()
    }
    exclusive = {speaker: _exclusive_tags(speaker, samples) for speaker in samples}
    matches = {}
    for speaker, own in exclusive.items():
        others = [match.tag for other, theirs in exclusive.items() if other != speaker for match in theirs]
        for match in sorted(own, key=lambda match: (-match.tag.bottom, match.tag.left)):
            peers = [tag for tag in others if _are_counterparts(match.tag, tag)]
            # The section titles of two presenters also change with the voice, but neither is a person's name.
            if peers and any(is_person(tag.text) for tag in (match.tag, *peers)):
                matches[speaker] = match
                break
    return matches


def _sample_times(segments: Sequence[Segment]) -> dict[str, float]:
    longest = sorted(segments, key=lambda segment: -segment.length)[:_SAMPLES_PER_SPEAKER]
    return {each.id: each.start + _SAMPLE_POSITION * each.length for each in longest if each.length >= _MIN_SENTENCE_S}


def _prefer_highlighted(tags: Sequence[NameTag]) -> Sequence[NameTag]:
    return [tag for tag in tags if tag.is_highlighted] or tags


def _exclusive_tags(speaker: str, samples: Mapping[str, Sequence[_Sample]]) -> list[TagMatch]:
    """Return the tags that most samples of this speaker have, and at most half of those of any other speaker."""
    matches = [TagMatch(tag, sample.segment_id) for sample in samples[speaker] for tag in sample.tags]
    readings = Counter(match.tag.text for match in matches)
    exclusive: list[TagMatch] = []
    for match in sorted(matches, key=lambda match: -readings[match.tag.text]):
        owners = [name for name, own in samples.items() if _is_mostly_shown(match.tag, own)]
        if owners == [speaker] and not any(_is_same_tag(match.tag, other.tag) for other in exclusive):
            exclusive.append(match)
    return exclusive


def _is_mostly_shown(tag: NameTag, samples: Sequence[_Sample]) -> bool:
    return 2 * sum(any(_is_same_tag(tag, other) for other in sample.tags) for sample in samples) > len(samples)


def _is_same_tag(first: NameTag, second: NameTag) -> bool:
    is_same_text = fuzz.ratio(first.text, second.text) >= _SAME_TEXT
    return is_same_text and first.is_highlighted == second.is_highlighted and _are_counterparts(first, second)


def _are_counterparts(first: NameTag, second: NameTag) -> bool:
    distance = max(abs(first.left - second.left), abs(first.bottom - second.bottom))
    return (first.is_highlighted and second.is_highlighted) or distance <= _SAME_PLACE
