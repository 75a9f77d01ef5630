"""Judging with an entailment model, which knows when two texts are about the same thing.

The model is poor at arithmetic, so it is never asked whether two figures differ. Code puts the spoken figure in place
of the shown one, and the model says whether the speech entails that line.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from itertools import dropwhile

from agents.correlator.claims import Claim
from agents.correlator.figures import Dispute, FigureComparison, Retraction
from agents.correlator.judge import Difference
from agents.correlator.rule_judge import RuleJudge, is_hedged, is_measurement
from agents.correlator.slide import Slide
from agents.correlator.speech import Remark
from agents.text.misheard import mishears_word
from agents.text.slides import is_assertion, is_boilerplate, is_whole_line
from domain.text import word_count
from inference.entailment import Inference

# A spoken figure is a value of the shown thing if the speech entails the line with that value, with this probability.
MIN_SAME_THING = 0.7
# From this probability on, the difference is at least doubtful.
MIN_POSSIBLY_SAME_THING = 0.12
# A sentence that has the shown value too must entail the other value with this probability to be a correction.
MIN_RETRACTION = 0.9
# The model looks at no more than this many disputes of one claim.
MAX_DISPUTES = 6
# The model reads this many remarks before a figure, which may name its subject.
CONTEXT_REMARKS = 2
# Only a remark that is aligned with a claim with this probability can contradict it in words,
MIN_CONTRADICTION_ALIGNMENT = 0.6
# and only with this cosine similarity or a shared word. The model takes many unrelated sentences for contradictions.
MIN_CONTRADICTION_SIMILARITY = 0.15
# The speech must contradict the line with this probability,
MIN_CONTRADICTION = 0.9
# and the line must contradict the speech with this one. Few false contradictions hold in both directions.
MIN_REVERSE_CONTRADICTION = 0.5
# A remark that is aligned with a claim with this probability is part of the passage about it.
MIN_PASSAGE_ALIGNMENT = 0.3
# A line is partly said if some passage entails it with this probability.
MIN_CONVEYED = 0.15
# A line is also taken as said if a remark has this cosine similarity to it,
CONVEYED_SIMILARITY = 0.42
# or is aligned with it with this probability. The model misses loose paraphrases.
CONVEYED_ALIGNMENT = 0.7
# It is also taken as said if a few remarks in a row have this share of its stems.
CONVEYED_STEM_SHARE = 0.5
# A line is checked against this many of the passages that are most like it.
MAX_PASSAGES = 2
# In choosing them, the alignment has this weight beside the cosine similarity.
ALIGNMENT_WEIGHT = 0.2
# A warning is shown if a slide entails it with this probability.
MIN_SHOWN = 0.5
# The rules know only English warnings. In other languages a warning is a remark of at least this many words,
MIN_WARNING_WORDS = 6
# with this cosine similarity to a typical warning,
MIN_WARNING_SIMILARITY = 0.4
# that entails the hypothesis with this probability. The multilingual models compare across languages.
MIN_WARNING = 0.98
TYPICAL_WARNINGS = ("Never do that, because it is dangerous.", "A word of warning: be careful.")
WARNING_HYPOTHESIS = "The speaker warns of a danger."
# A remark in another language than English speaks of the past if it entails this with this probability.
PAST_HYPOTHESIS = "That was last year."
MIN_PAST = 0.2
# A slide lists what its speaker is going to deny, if its title entails one of these with this probability.
REVERSING_TITLES = ("This is about misconceptions.", "These things should not be done.")
MIN_REVERSING = 0.6

_RULES = RuleJudge()


@dataclass(frozen=True)
class EntailmentJudge:
    infer: Callable[[str, str], Inference]
    """Takes a premise and a hypothesis."""

    def find_difference(self, slide: Slide, claim: Claim, figures: FigureComparison) -> Difference | None:
        judged = [self._judge_dispute(slide, claim, dispute) for dispute in figures.disputes[:MAX_DISPUTES]]
        judged += [self._judge_retraction(slide, claim, own) for own in figures.retractions[:MAX_DISPUTES]]
        difference = min(filter(None, judged), key=lambda difference: difference.kind != "conflict", default=None)
        if difference or claim.is_title or slide.is_diagram:
            return difference
        statements = [claim.text] if claim.table_header is None else claim.worded_cells[:MAX_DISPUTES]
        found = (self._find_contradiction(slide, claim, text) for text in statements if is_assertion(text))
        return next(filter(None, found), None)

    def _judge_dispute(self, slide: Slide, claim: Claim, dispute: Dispute) -> Difference | None:
        remark = dispute.said.remark
        passage = slide.around(remark, before=CONTEXT_REMARKS)
        on_subject = list(dropwhile(lambda other: slide.alignment(claim)[other] < MIN_PASSAGE_ALIGNMENT, passage))
        same_thing = max(self._entails_spoken_value(remarks, dispute) for remarks in (passage, on_subject or passage))
        if same_thing < MIN_POSSIBLY_SAME_THING:
            return None
        is_clear = same_thing >= MIN_SAME_THING and self._is_trusted(slide, claim, dispute)
        return Difference("conflict" if is_clear else "doubtful", dispute.shown.quote, remark)

    def _judge_retraction(self, slide: Slide, claim: Claim, retraction: Retraction) -> Difference | None:
        """The last word within one sentence counts. Anywhere else, the speech must also deny the shown value."""
        dispute, confirmation, is_later = retraction
        remark = dispute.said.remark
        if claim.table_header is not None:
            return None
        sentences = (remark.segment, confirmation.remark.segment)
        indexes = [index for index, other in enumerate(slide.remarks) if other.segment in sentences]
        passage = slide.remarks[indexes[0] : indexes[-1] + 1]
        if self._entails_spoken_value(passage, dispute) < MIN_RETRACTION or not self._is_trusted(slide, claim, dispute):
            return None
        is_last_word = is_later and remark.segment == confirmation.remark.segment
        as_shown = dispute.shown.stated_with(dispute.shown.text)
        denial = passage[passage.index(confirmation.remark) + 1 :] if is_later else passage
        if is_last_word or self.infer(_join(denial), as_shown).contradiction >= MIN_CONTRADICTION:
            return Difference("conflict", dispute.shown.quote, remark)
        return None

    def _is_trusted(self, slide: Slide, claim: Claim, dispute: Dispute) -> bool:
        """The model takes a past value for the present one, so that is asked apart: in English, of the rules."""
        remark = dispute.said.remark
        if not slide.is_reliable(remark) or dispute.may_be_misheard or is_hedged(claim, dispute):
            return False
        if slide.language in (None, "en"):
            return True
        said, shown = (self.infer(text, PAST_HYPOTHESIS).entailment for text in (remark.text, claim.text))
        return said < MIN_PAST or shown >= MIN_PAST

    def _entails_spoken_value(self, passage: Sequence[Remark], dispute: Dispute) -> float:
        return self.infer(_join(passage), dispute.shown.stated_with(dispute.spoken_value)).entailment

    def _find_contradiction(self, slide: Slide, claim: Claim, statement: str) -> Difference | None:
        """Find a conflict of words. It must hold in both directions, and with the speech around it.

        A title such as `Common myths` turns its lines round, so nothing conflicts with them.
        """
        alignment, similarity = slide.alignment(claim), slide.similarity(claim)
        aligned = [remark for remark in slide.remarks if _may_contradict(slide, claim, remark)]
        if not aligned:
            return None
        best = max(aligned, key=lambda remark: alignment[remark] + similarity[remark])
        around = slide.around(best, before=1, after=2)
        passage = [own for own in around if alignment[own] >= MIN_PASSAGE_ALIGNMENT and slide.is_during(own)]
        if self.infer(_join(passage), statement).contradiction < MIN_CONTRADICTION:
            return None
        title = slide.frame.title
        if title and any(self.infer(title, hypothesis).entailment >= MIN_REVERSING for hypothesis in REVERSING_TITLES):
            return None
        for remark in sorted((remark for remark in passage if remark in aligned), key=lambda own: -similarity[own]):
            # The remark before may name what this one only points to.
            with_previous = passage[: passage.index(remark) + 1][-2:]
            if self._contradict(remark.text, statement) or (
                remark is not best and self._contradict(_join(with_previous), statement)
            ):
                is_clear = slide.is_reliable(remark) and not mishears_word(remark.text, statement, slide.language)
                return Difference("conflict" if is_clear else "doubtful", claim.quote, remark)
        return None

    def _contradict(self, said: str, shown: str) -> bool:
        return (
            self.infer(said, shown).contradiction >= MIN_CONTRADICTION
            and self.infer(shown, said).contradiction >= MIN_REVERSE_CONTRADICTION
        )

    def is_unspoken(self, slide: Slide, claim: Claim) -> bool:
        alignment, similarity = slide.alignment(claim), slide.similarity(claim)
        if not is_measurement(slide, claim):
            is_touched = any(
                similarity[remark] >= CONVEYED_SIMILARITY
                or alignment[remark] >= CONVEYED_ALIGNMENT
                or _share_said(claim, slide.around(remark, before=CONTEXT_REMARKS)) >= CONVEYED_STEM_SHARE
                for remark in slide.remarks
            )
            if (
                is_touched
                or slide.is_diagram
                or is_boilerplate(slide.frame)
                or not is_whole_line(claim.text, slide.language)
            ):
                return False
        closest = sorted(slide.remarks, key=lambda remark: -similarity[remark] - ALIGNMENT_WEIGHT * alignment[remark])
        passages = (slide.around(remark, before=1, after=1) for remark in closest[:MAX_PASSAGES])
        return all(self.infer(_join(passage), claim.text).entailment < MIN_CONVEYED for passage in passages)

    def find_unshown_warnings(self, slide: Slide) -> list[Remark]:
        is_english = slide.language in (None, "en")
        warnings = _RULES.find_unshown_warnings(slide) if is_english else self._find_warnings(slide)
        texts = [frame.text for frame in slide.neighbours if frame.kind == "slide"]
        return [
            warning
            for warning in warnings
            if all(self.infer(text, warning.text).entailment < MIN_SHOWN for text in texts)
        ]

    def _find_warnings(self, slide: Slide) -> list[Remark]:
        remarks = [own for own in slide.remarks if slide.is_during(own) and word_count(own.text) >= MIN_WARNING_WORDS]
        vectors = slide.embedder.embed([remark.text for remark in remarks])
        similarities = (vectors @ slide.embedder.embed(TYPICAL_WARNINGS).T).max(axis=1)
        return [
            remark
            for remark, similarity in zip(remarks, similarities, strict=True)
            if similarity >= MIN_WARNING_SIMILARITY
            and self.infer(remark.text, WARNING_HYPOTHESIS).entailment >= MIN_WARNING
        ]


def _may_contradict(slide: Slide, claim: Claim, remark: Remark) -> bool:
    """Figures are for code to compare, so a remark with other figures than the claim's is not put to the model."""
    is_related = slide.similarity(claim)[remark] >= MIN_CONTRADICTION_SIMILARITY or bool(claim.stems & remark.stems)
    is_about = is_related and slide.alignment(claim)[remark] >= MIN_CONTRADICTION_ALIGNMENT
    if not is_about or not slide.is_during(remark) or remark.text.endswith("?"):
        return False
    return not claim.figures or all(
        any(shown.quantity.value == said.quantity.value for shown in claim.figures) for said in remark.figures
    )


def _share_said(claim: Claim, remarks: Sequence[Remark]) -> float:
    return sum(any(stem in remark.stems for remark in remarks) for stem in claim.stems) / max(len(claim.stems), 1)


def _join(remarks: Sequence[Remark]) -> str:
    return " ".join(remark.text for remark in remarks)
