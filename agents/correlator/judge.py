"""The questions of meaning that a comparison has to ask. Rules answer them in quick mode, and a model otherwise."""

from typing import Literal, NamedTuple, Protocol

from agents.correlator.claims import Claim
from agents.correlator.figures import FigureComparison
from agents.correlator.slide import Slide
from agents.correlator.speech import Remark


class Difference(NamedTuple):
    """A remark that differs from a claim."""

    kind: Literal["conflict", "doubtful"]
    quote: str
    remark: Remark


class Judge(Protocol):
    def find_difference(self, slide: Slide, claim: Claim, figures: FigureComparison) -> Difference | None:
        """Return the remark that contradicts a claim, if there is one."""

    def is_unspoken(self, slide: Slide, claim: Claim) -> bool:
        """Return whether a listener would miss a claim. None of its figures is confirmed or in dispute."""

    def find_unshown_warnings(self, slide: Slide) -> list[Remark]:
        """Return the warnings that are spoken during a slide, and that someone with only the slides would miss."""
