"""Names the numbered speakers of a transcript from the recording itself."""

import logging
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import islice
from typing import NamedTuple

from rapidfuzz import fuzz

from domain.errors import Outage
from domain.evidence import SpeakerOrigin, Transcript
from domain.protocols import Progress, sub_progress
from domain.report import Notice, Segment
from inference.cache import ModelCache
from inference.entailment import EntailmentModel, entailment_recipe
from inference.person_names import NAME_FINDER_RECIPE, NameFinder
from speech.speakers.tag_names import ReadTags, TagMatch, match_name_tags

logger = logging.getLogger(__name__)

# People introduce themselves within this many of their first sentences.
_OPENING_SENTENCES = 30
# At most this many names are tested for each speaker, since the test is slow.
_MAX_NAMES_TESTED = 6
# An introduction entails both. Either alone also follows from some sentences that address or present someone else.
_HYPOTHESES = ("My name is {name}.", "The speaker is {name}.")
_MIN_ENTAILMENT = 0.93
# From this similarity on, out of 100, a name that was heard is taken for the one on a tag.
_SAME_NAME = 65


class _Name(NamedTuple):
    text: str
    origin: SpeakerOrigin


@dataclass
class SpeakerNamer:
    """Works on one transcript, and loads each model only if it comes to be needed."""

    transcript: Transcript
    cache: ModelCache
    entailment_model: str | None
    read_tags: ReadTags | None
    progress: Progress

    def name_speakers(self) -> Transcript:
        """Return the transcript with names for those speakers whose tag is shown, or who introduce themselves."""
        transcript = self.transcript
        try:
            names = self._find_names()
        except Outage as outage:
            logger.warning("A model for naming speakers is not available: %s", outage)
            message = "The speakers are only numbered, because a model that finds their names is not available."
            warning = Notice(code="speakers_unavailable", message=message)
            return transcript.model_copy(update={"warnings": [*transcript.warnings, warning]})
        segments = [
            segment.model_copy(update={"speaker": names[segment.speaker].text}) if segment.speaker in names else segment
            for segment in transcript.segments
        ]
        speakers = dict(names.get(speaker, (speaker, origin)) for speaker, origin in transcript.speakers.items())
        return transcript.model_copy(update={"segments": segments, "speakers": speakers})

    def _find_names(self) -> dict[str, _Name]:
        """Return the names by speaker. No name is given twice."""
        sentences = defaultdict(list)
        for segment in self.transcript.segments:
            if segment.speaker in self.transcript.speakers:
                sentences[segment.speaker].append(segment)
        tags = match_name_tags(sentences, self.read_tags, self._is_person) if self.read_tags else {}
        names: dict[str, _Name] = {}
        for done, (speaker, segments) in enumerate(sentences.items()):
            self.progress(done / len(sentences))
            name = _choose_name(tags.get(speaker), self._find_introduction(segments[:_OPENING_SENTENCES]))
            if name and name.text not in {*sentences, *(other.text for other in names.values())}:
                names[speaker] = name
        return names

    def _find_introduction(self, segments: Sequence[Segment]) -> _Name | None:
        candidates = (
            (segment, name)
            for segment in segments
            if _may_hold_a_name(segment.text)
            for name in self._name_finder.find(segment.text)
        )
        for segment, name in islice(candidates, _MAX_NAMES_TESTED):
            inferences = (self._entailment.infer(segment.text, each.format(name=name)) for each in _HYPOTHESES)
            if all(inference.entailment >= _MIN_ENTAILMENT for inference in inferences):
                return _Name(name, SpeakerOrigin(source="introduction", evidence=[segment.id]))
        return None

    def _is_person(self, label: str) -> bool:
        """Return whether most of a label is a person's name."""
        return 2 * sum(map(len, self._name_finder.find(label.title()))) > len(label)

    @cached_property
    def _name_finder(self) -> NameFinder:
        return self.cache.load(NAME_FINDER_RECIPE, NameFinder, sub_progress(self.progress, 0, 0))

    @cached_property
    def _entailment(self) -> EntailmentModel:
        recipe = entailment_recipe(self.transcript.language, self.entailment_model)
        return self.cache.load(recipe, EntailmentModel, sub_progress(self.progress, 0, 0))


def _choose_name(match: TagMatch | None, introduction: _Name | None) -> _Name | None:
    """A tag is spelled as its owner wants. But it may be a device's or a room's, so it gives way to another name."""
    if match is None:
        return introduction
    if introduction and fuzz.WRatio(match.tag.text, introduction.text, processor=str.casefold) < _SAME_NAME:
        return introduction
    return _Name(match.tag.text, SpeakerOrigin(source="name_tag", evidence=[match.segment_id]))


def _may_hold_a_name(sentence: str) -> bool:
    """Return whether a word after the first has a capital, or the sentence is as short as "Ada here"."""
    words = sentence.split()
    return any(word[:2].istitle() and word[:2].isalpha() for word in words[len(words) > 4 :])
