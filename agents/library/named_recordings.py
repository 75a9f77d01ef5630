"""Finds the recordings that a question names, by their file names or by their order."""

import re
from collections.abc import Callable, Mapping
from itertools import islice
from pathlib import PurePath

from agents.text.languages.english.questions import NTH_RECORDING, PLACE_PREPOSITION, RECORDING_INDEX
from agents.text.tokens import rarity
from domain.report import Report
from domain.text import digits

# A file's name of one word can be given without its ending if the word has this rarity (0 to 1).
MIN_NAME_RARITY = 0.9
# "The last meeting" is looked for among this many recordings, since each one's report must be read for its kind.
MAX_REPORTS_READ = 50


def split_off_names(
    question: str, job_names: Mapping[str, str], load_report: Callable[[str], Report], *, only_places: bool
) -> tuple[list[str], str]:
    """Return the ids of the recordings that a question names, and the question without those names.

    A name such as "meeting.mp4" counts only with its ending, since the word alone may mean any meeting. With
    `only_places`, any name without its ending must follow a word such as "in", since it may be the question's subject.
    """
    lead = PLACE_PREPOSITION if only_places else ""
    named = []
    rest = question
    for nth in re.finditer(lead + NTH_RECORDING, question, re.IGNORECASE) if len(job_names) > 1 else ():
        if job_id := _nth_recording(RECORDING_INDEX[nth[1].lower()], nth[2].lower(), list(job_names), load_report):
            named.append(job_id)
            rest = rest.replace(nth[0], "")
    for job_id, name in job_names.items():
        stem = PurePath(name).stem
        if stem.casefold() not in question.casefold():
            continue
        is_distinctive = digits(stem) or len(stem.split()) > 1 or rarity(stem, None) >= MIN_NAME_RARITY
        forms = [f"(?:{lead})?{re.escape(name)}"]
        if is_distinctive and not stem.isdigit():
            forms.append(lead + re.escape(stem))
        pattern = re.compile(rf"(?<!\w)(?:{'|'.join(forms)})(?!\w)", re.IGNORECASE)
        if pattern.search(question):
            named.append(job_id)
            rest = pattern.sub("", rest)
    return named, rest


def _nth_recording(index: int, word: str, job_ids: list[str], load_report: Callable[[str], Report]) -> str | None:
    candidates = (job_ids[::-1] if index < 0 else job_ids)[:MAX_REPORTS_READ]
    is_kind = word in ("meeting", "lecture")
    fitting = (job_id for job_id in candidates if not is_kind or load_report(job_id).video.kind == word)
    return next(islice(fitting, max(index, 0), None), None)
