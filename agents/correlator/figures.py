"""Comparing the figures of a claim with those that are said. This is arithmetic, and no model has a part in it."""

from functools import lru_cache
from typing import NamedTuple

from agents.correlator.claims import Claim, ShownFigure
from agents.correlator.slide import Slide
from agents.correlator.speech import Remark, SaidFigure
from agents.text.misheard import easily_confused
from agents.text.quantities import Quantity
from agents.text.tokens import label_stems

# From this probability on, a remark may be about a claim.
MIN_ALIGNMENT = 0.15
# A figure that two claims share belongs to the one that is this much likelier to be meant.
CLEAR_LEAD = 0.5
# A number without a unit is compared only with numbers within this factor of it.
MAX_UNITLESS_RATIO = 10
# Numbers without a unit up to this size are in many sentences, and those up to the second size in very many.
MAX_COMMON_NUMBER, MAX_TINY_NUMBER = 12, 3
# A speaker corrects a figure within this many remarks.
MAX_RETRACTION_REMARKS = 3
# Values in one unit that differ by more than this factor suggest that a word such as `thousand` was not heard.
MAX_HEARD_RATIO = 100


class Dispute(NamedTuple):
    """A shown figure, and another value that may have been said for the same thing."""

    shown: ShownFigure
    said: SaidFigure

    @property
    def ratio(self) -> float:
        """The larger value divided by the smaller."""
        shown, said = self.shown.quantity, self.said.quantity
        factors = (shown.factor, said.factor) if shown.unit == said.unit else (1, 1)
        low, high = sorted((shown.value * factors[0], said.value * factors[1]))
        return high / low if low else float("inf")

    @property
    def spoken_value(self) -> str:
        """The spoken figure. If it has no unit of measurement, it gets the word that follows the shown one."""
        if self.said.quantity.measured:
            return self.said.text
        number = self.said.text.removesuffix(self.said.quantity.word).rstrip(" -")
        return f"{number} {self.shown.quantity.word}".strip()

    @property
    def may_be_misheard(self) -> bool:
        shown, said = self.shown.quantity, self.said.quantity
        if said.value == 1 and self.said.remark.language != "en":
            return True  # The parser does not know this language's way to say `an hour and a quarter`.
        in_other_units = shown.measured and said.measured and shown.factor != said.factor
        # When `hundred` is lost, `four hundred ten` becomes 4 and 10.
        is_part = any(shown.value > size and said.value in divmod(shown.value, size) for size in (100, 1000))
        return not in_other_units and (is_part or self.ratio > MAX_HEARD_RATIO or easily_confused(shown, said))


class Retraction(NamedTuple):
    """Another value that is said close to the shown one, where the speaker may be correcting the slide."""

    dispute: Dispute
    confirmation: SaidFigure
    is_later: bool
    """Whether the other value follows the shown one."""


class FigureComparison(NamedTuple):
    """What is said about the figures of one claim. Each list starts with the remark that is best aligned."""

    confirmations: list[SaidFigure]
    disputes: list[Dispute]
    """Other values for figures that are not clearly said."""
    retractions: list[Retraction]


def compare_figures(slide: Slide, claim: Claim) -> FigureComparison:
    """Find the spoken figures that equal those of a claim, and those that may contradict them."""
    comparison = FigureComparison([], [], [])
    if not claim.figures:
        return comparison
    alignment = slide.alignment(claim)
    owners = _owners(slide)
    equal = [said for said, own in owners.items() if claim in own]
    rivals = [said for said in owners if _may_be_about(slide, claim, said.remark) and not _is_shown(slide, said)]
    order = {said: index for index, said in enumerate(owners)}
    for shown in claim.figures:
        confirming = [said for said in equal if _confirms(slide, claim, shown.quantity, said)]
        comparison.confirmations.extend(confirming)
        firm = [said for said in confirming if not _counts_another_thing(claim, shown.quantity, said)]
        for said in rivals if claim.can_be_disputed else ():
            if not _are_comparable(shown.quantity, said.quantity) or _is_for_another_cell(claim, shown, said):
                continue
            if (
                shown.quantity.measured
                and not said.quantity.measured
                and _counts_another_thing(claim, shown.quantity, said)
            ):
                continue
            is_later = bool(firm) and order[said] > order[firm[-1]]
            if not firm or (is_later and _alone_names_subject(claim, said, firm)):
                comparison.disputes.append(Dispute(shown, said))
            elif said.remark.segment == firm[-1].remark.segment or (
                is_later and firm[-1].remark in slide.around(said.remark, before=MAX_RETRACTION_REMARKS)
            ):
                comparison.retractions.append(Retraction(Dispute(shown, said), firm[-1], is_later))
    comparison.confirmations.sort(key=lambda said: -alignment[said.remark])
    comparison.disputes.sort(key=lambda dispute: (-round(alignment[dispute.said.remark], 1), dispute.ratio))
    return comparison


@lru_cache(maxsize=2)
def _owners(slide: Slide) -> dict[SaidFigure, list[Claim]]:
    """Map each spoken figure, in order of time, to the claims that have its value."""
    return {
        said: [own for own in slide.claims if any(_equals(shown.quantity, said.quantity, own) for shown in own.figures)]
        for remark in slide.remarks
        for said in remark.figures
    }


def _counts_another_thing(claim: Claim, shown: Quantity, said: SaidFigure) -> bool:
    """Return whether a spoken figure counts something else, as `40 seconds` is beside `40 connections`."""
    if not shown.unit or shown.unit == said.quantity.unit or claim.stems & said.remark.stems:
        return False
    return bool(label_stems(said.quantity.word, said.remark.language))


def _alone_names_subject(claim: Claim, rival: SaidFigure, confirming: list[SaidFigure]) -> bool:
    """In `The slide says 20. But the weight limit is 25`, only the second figure is said to be the limit."""
    names_whole_subject = len(claim.subject) > 1 and claim.subject <= rival.remark.stems
    return names_whole_subject and not any(claim.subject & said.remark.stems for said in confirming)


def _is_for_another_cell(claim: Claim, shown: ShownFigure, said: SaidFigure) -> bool:
    """A price is no rival for a row's bare number if the row also has a price."""
    has_its_unit = (other.quantity.unit == said.quantity.unit for other in claim.figures)
    return said.quantity.measured and not shown.quantity.measured and any(has_its_unit)


def _may_be_about(slide: Slide, claim: Claim, remark: Remark) -> bool:
    is_aligned = slide.alignment(claim)[remark] >= MIN_ALIGNMENT
    names_claim = bool(claim.stems) and claim.stems <= remark.stems
    if slide.is_during(remark):
        return is_aligned or names_claim
    return is_aligned and bool(claim.stems & remark.stems)


def _confirms(slide: Slide, claim: Claim, shown: Quantity, said: SaidFigure) -> bool:
    if not _equals(shown, said.quantity, claim) or _names_another_claim(slide, claim, said.remark):
        return False
    alignment = slide.alignment(claim)[said.remark]
    others = (slide.alignment(other)[said.remark] for other in _owners(slide)[said] if other is not claim)
    if max(others, default=0) > alignment + CLEAR_LEAD:
        return False
    if (shown.measured and said.quantity.measured) or (shown.value > MAX_COMMON_NUMBER and not shown.is_year):
        return True
    shared_stems = len(claim.stems & said.remark.stems)
    if shown.value > MAX_TINY_NUMBER or shown.unit == said.quantity.unit:
        return shared_stems >= 1 or alignment >= CLEAR_LEAD
    stands_alone = not said.quantity.word and said.quantity.value != 1
    return shared_stems >= min(max(len(claim.stems), 1), 2) or (stands_alone and alignment >= CLEAR_LEAD)


def _equals(shown: Quantity, said: Quantity, claim: Claim) -> bool:
    """A table often names its scale once, as in `Costs in thousands`, while the speaker says it with each cell."""
    if said.value == 1 and shown.measured and not said.measured:  # In many languages this is only an article.
        return False
    is_scaled_cell = claim.table_header is not None and said.value in (shown.value * 1e3, shown.value * 1e6)
    return is_scaled_cell or shown.matches(said)


def _names_another_claim(slide: Slide, claim: Claim, remark: Remark) -> bool:
    """Return whether a remark names another line or row with a figure, in place of this one."""
    if claim.subject & remark.stems or len(remark.figures) > len(claim.figures):
        return False
    alike = (other for other in slide.claims if other.table_header == claim.table_header and not other.is_title)
    return any(other.figures and other.subject and other.subject <= remark.stems for other in alike)


def _is_shown(slide: Slide, said: SaidFigure) -> bool:
    """Return whether the slide, or the one before or after it, has a spoken figure. It is then no rival."""
    if owners := _owners(slide)[said]:
        return not all(_names_another_claim(slide, owner, said.remark) for owner in owners)
    as_written = (shown for shown in slide.figures_on_screen if shown.factor == said.quantity.factor or not shown.unit)
    return any(shown.matches(said.quantity) for shown in as_written)


def _are_comparable(shown: Quantity, said: Quantity) -> bool:
    """Return whether two quantities could be values of the same thing. Either side may leave the unit unsaid."""
    if shown.is_year or said.is_year:
        return shown.is_year and said.is_year
    if shown.measured and said.measured:
        return shown.unit == said.unit
    if shown.unit and shown.unit == said.unit:
        return True
    if (said.value == 1 and not said.measured) or (shown.value == 1 and not shown.measured):
        return False
    low, high = sorted((shown.value, said.value))
    return high <= MAX_UNITLESS_RATIO * low or easily_confused(shown, said)
