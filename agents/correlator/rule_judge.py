"""Judging by embeddings and grammar alone, which finds differences of figures and no others.

The English cues for hedges, warnings and references are applied to every language.
"""

import re

from agents.correlator.claims import Claim
from agents.correlator.figures import Dispute, FigureComparison
from agents.correlator.judge import Difference
from agents.correlator.slide import Slide
from agents.correlator.speech import Remark
from agents.text.languages import ENGLISH, rules_for
from agents.text.languages.english.slide_cues import REFERENCE_NUMBER
from agents.text.languages.english.spoken_warnings import announces_warning, find_warning
from agents.text.slides import is_cut_off, is_heading
from agents.text.tokens import label_stems, stems

# A remark repeats a claim if it has this cosine similarity to it,
MIN_SIMILARITY = 0.4
# and this share of the stems of the claim's subject.
MIN_SHARED_STEM_SHARE = 0.65
# A paraphrase must be aligned with its claim with this probability.
MIN_PARAPHRASE_ALIGNMENT = 0.3
# The value in a paraphrase must be within this factor of the claim's value.
MAX_PARAPHRASE_RATIO = 3
# A remark is like a claim from this cosine similarity on, or if it or the one before has a word of the claim.
MIN_LIKENESS = 0.3
# A remark that is not like its claim, and one about a table's cell, must have a value within this factor.
MAX_CLOSE_RATIO = 2
# A table with more figures than this is too crowded for alignment alone to tell which one is meant.
MAX_TABLE_FIGURES = 16
# This many remarks before a figure are searched for the name of its subject.
CONTEXT_REMARKS = 8
# This many remarks before a figure are searched for the name of its row.
ROW_NAME_REMARKS = 3
# A warning with fewer stems than this says nothing by itself.
MIN_WARNING_STEMS = 2
# A spoken warning counts as shown if its slide has this share of its stems.
SHOWN_WARNING_SHARE = 0.6

_CLAUSE_END = re.compile(r"[,;] |\d\d")
_LABELLED_NUMBER = re.compile(r"[^\W\d]\S* ?[:=] (?:\w+ )?\W?\d|\b\d+x\b")
_NUMBER_OUTSIDE_COMPOUND = re.compile(r"[\d¼½¾](?![\d.]*-[a-z])")


class RuleJudge:
    def find_difference(self, slide: Slide, claim: Claim, figures: FigureComparison) -> Difference | None:
        judged = [_judge_dispute(slide, claim, dispute, figures) for dispute in figures.disputes]
        return min(filter(None, judged), key=lambda difference: difference.kind != "conflict", default=None)

    def is_unspoken(self, slide: Slide, claim: Claim) -> bool:
        """Only a figure is sure to be missed: a line without one may have been said in other words."""
        return is_measurement(slide, claim)

    def find_unshown_warnings(self, slide: Slide) -> list[Remark]:
        """After a bare `One warning.` the next sentence is the one."""
        shown = stems(slide.frame.text, slide.language)
        sentences = {remark.segment: remark for remark in slide.remarks if slide.is_during(remark)}
        warnings = []
        is_announced = False
        for segment, remark in sentences.items():
            warning = segment.text if is_announced else find_warning(segment.text)
            said = stems(warning or "", slide.language)
            has_content = len(said) >= MIN_WARNING_STEMS
            is_announced = bool(warning) and not is_announced and not has_content and announces_warning(segment.text)
            is_shown = len(said & shown) >= SHOWN_WARNING_SHARE * len(said)
            if has_content and not is_shown and not segment.text.endswith("?"):
                warnings.append(remark)
        return warnings


def is_measurement(slide: Slide, claim: Claim) -> bool:
    """Return whether a claim gives a value, unlike `Peak half-hour` or `Cost per 100 km:`, which only name one."""
    values = [figure.quantity for figure in claim.figures if not figure.quantity.is_year]
    if not claim.stems or is_cut_off(claim.text):
        return False
    if not any(value.measured or value.value not in (0, 1) for value in values):
        return False
    if _LABELLED_NUMBER.search(claim.text):
        return True
    is_exact = any(value.measured for value in values) or REFERENCE_NUMBER.search(claim.text)
    is_label = slide.is_diagram or is_heading(claim.text)
    return bool(is_exact and not is_label and _NUMBER_OUTSIDE_COMPOUND.search(claim.text))


def is_hedged(claim: Claim, dispute: Dispute) -> bool:
    """Return whether the spoken figure is asked about, imagined or past."""
    return ENGLISH.is_hypothetical(dispute.said.quantity, dispute.said.remark.text, claim.text)


def _judge_dispute(slide: Slide, claim: Claim, dispute: Dispute, figures: FigureComparison) -> Difference | None:
    remark = dispute.said.remark
    if claim.table_header is not None:
        is_named = False
        is_meant = _means_cell(slide, claim, dispute, figures)
    elif len(claim.figures) > 1 or _counts_something_else(slide, claim, dispute):
        return None
    else:
        subject = claim.subject
        has_subject = len(subject & remark.stems) >= MIN_SHARED_STEM_SHARE * len(subject)
        is_named = has_subject and slide.similarity(claim)[remark] >= MIN_SIMILARITY
        is_meant = (is_named or _is_paraphrase(slide, claim, dispute)) and _may_refer(slide, claim, dispute)

    said_values = {other.said.quantity.value for other in figures.disputes if other.said.remark is remark}
    if is_meant and len(said_values) == 1 and not dispute.may_be_misheard and not is_hedged(claim, dispute):
        is_clear = slide.is_reliable(remark) and (dispute.ratio <= MAX_CLOSE_RATIO or _is_alike(slide, claim, remark))
        return Difference("conflict" if is_clear else "doubtful", dispute.shown.quote, remark)
    has_same_unit = dispute.shown.quantity.unit == dispute.said.quantity.unit or not dispute.shown.quantity.unit
    return Difference("doubtful", dispute.shown.quote, remark) if is_named and has_same_unit else None


def _counts_something_else(slide: Slide, claim: Claim, dispute: Dispute) -> bool:
    """Return whether a word that the claim lacks follows the spoken figure in place of the shown unit."""
    shown, said = dispute.shown.quantity, dispute.said.quantity
    if shown.unit == said.unit or shown.is_year:
        return False
    return bool(label_stems(said.word, slide.language) - claim.stems)


def _is_alike(slide: Slide, claim: Claim, remark: Remark) -> bool:
    subject = claim.subject
    shares_word = any(subject & other.stems for other in slide.around(remark, before=1))
    return shares_word or slide.similarity(claim)[remark] >= MIN_LIKENESS


def _is_paraphrase(slide: Slide, claim: Claim, dispute: Dispute) -> bool:
    """Years are always close to each other, so a year must be said with the claim's own words."""
    is_aligned = slide.alignment(claim)[dispute.said.remark] >= MIN_PARAPHRASE_ALIGNMENT
    # Without rules for the grammar, two other content words before the figure are taken for another subject.
    other_words = stems(_CLAUSE_END.split(dispute.said.before)[-1], slide.language) - claim.stems
    if slide.language not in (None, "en") and len(other_words) > 1 and not claim.subject & dispute.said.remark.stems:
        return False
    return is_aligned and dispute.ratio <= MAX_PARAPHRASE_RATIO and not dispute.shown.quantity.is_year


def _may_refer(slide: Slide, claim: Claim, dispute: Dispute) -> bool:
    subject = claim.subject
    *earlier, remark = slide.around(dispute.said.remark, before=CONTEXT_REMARKS)
    own_stems = subject.difference(*(other.stems for other in slide.claims if other is not claim))
    mentioned = {stem for other in (*earlier, remark) if slide.is_during(other) for stem in own_stems & other.stems}
    before = " ".join(other.text for other in earlier[-2:])
    return rules_for(slide.language).may_refer(subject, remark.text, dispute.said.quantity, before, mentioned)


def _means_cell(slide: Slide, claim: Claim, dispute: Dispute, figures: FigureComparison) -> bool:
    """Return whether a figure is meant for a cell: its row was the last to be named, and no other column is named."""
    rows = [row for row in slide.claims if row.table_header == claim.table_header]
    if dispute.ratio > MAX_CLOSE_RATIO or sum(len(row.figures) for row in rows) > MAX_TABLE_FIGURES:
        return False
    remarks = reversed(slide.around(dispute.said.remark, before=ROW_NAME_REMARKS))
    last_named = next(filter(None, ([row for row in rows if row.stems & remark.stems] for remark in remarks)), [])
    clause = f"{_CLAUSE_END.split(dispute.said.before)[-1]} {_CLAUSE_END.split(dispute.said.after)[0]}"
    said = label_stems(clause, slide.language)
    named_by = {figure.column: len(label_stems(figure.column, slide.language) & said) for figure in claim.figures}
    # A wrong figure that a right one follows at once is a slip of the tongue, unless its column is named.
    later = dispute.said.remark.figures[dispute.said.remark.figures.index(dispute.said) + 1 :]
    if not named_by[dispute.shown.column] and any(said in figures.confirmations for said in later):
        return False
    return claim in last_named and named_by[dispute.shown.column] == max(named_by.values())
