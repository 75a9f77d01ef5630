"""The template for the first sentence of an English summary."""

from collections.abc import Sequence

from domain.report import VideoKind

_NOUNS = {"how_to": "how-to", "other": "recording"}
# The title of a chapter that a reader can skip.
HOUSEKEEPING_TITLE = "Small talk and housekeeping"


def write_overview(kind: VideoKind, minutes: int, titles: Sequence[str], is_complete: bool) -> str:
    """Write a sentence such as `This 12-minute lecture covers “Speed” and “Force”.`"""
    *first, last = (f"“{title}”" for title in titles)
    length = f"{minutes}-minute" if minutes > 1 else "short"
    verb = "covers" if is_complete else "covers, among other things,"
    return f"This {length} {_NOUNS.get(kind, kind)} {verb} {', '.join(first)} and {last}."
