"""Turns a recording's speech into timed words, in pieces that can be saved one at a time."""

from collections import defaultdict
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from itertools import pairwise
from pathlib import Path
from statistics import fmean

from domain.evidence import VisionResult
from domain.protocols import Progress, sub_progress
from domain.recording import Options
from speech.audio import AudioFile, Samples
from speech.engine import Engine, most_likely_language
from speech.language_detection import (
    check_set_language,
    choose_window_language,
    detect_language_from_text,
    sample_windows,
    vote_on_language,
)
from speech.plan import Plan, Track, Window
from speech.recognizer import Clip, Recognizer
from speech.repairs import find_missed_speech, is_mistimed_duplicate, remove_loops, trim_leading_silence
from speech.sentences import Word
from speech.spelling import correct_spelling
from speech.terms import Glossary
from speech.track_selection import chosen_audio, load_voice_probabilities
from speech.vad import read_window, split_in_half

# A piece is about four minutes of speech. It is the most work that a crash loses.
_WINDOWS_PER_PIECE = 8
# At most this many windows are encoded in advance. With the base model each takes 1.5 or 3 MB, by engine.
_MAX_PREFETCHED_WINDOWS = 24
# A gap is retried in a language that is more probable than this. The bar is lower than for a whole window, because
# the recording's language has already failed on the gap.
_MIN_GAP_LANGUAGE_PROBABILITY = 0.7
# If the mean probability of the words in a gap is below this, the engine is guessing.
_MIN_GAP_WORD_PROBABILITY = 0.5
# A shorter window is not split for a retry.
_MIN_SPLIT_S = 6.0


class Transcriber:
    """Plans a transcription and carries it out with any speech engine."""

    def __init__(self, engine: Engine) -> None:
        self._engine = engine
        self._recognizer = Recognizer(engine)

    def plan(self, track: Track, audio: AudioFile, language: str | None, progress: Progress) -> Plan:
        """Group the track's windows into pieces, and detect the language or check the one that is given."""
        self._recognizer.clear_cache()
        windows = track.windows
        pieces = [windows[first : first + _WINDOWS_PER_PIECE] for first in range(0, len(windows), _WINDOWS_PER_PIECE)]
        samples = sample_windows(windows)
        shares = vote_on_language(self._recognizer, samples, audio, progress)
        if language:
            return Plan(track=track, pieces=pieces, language=language, warnings=check_set_language(language, shares))
        language = most_likely_language(shares) if shares else detect_language_from_text(self._engine, samples, audio)
        return Plan(track=track, pieces=pieces, language=language)

    def prefetch(self, plan: Plan, audio: AudioFile, should_stop: Callable[[], bool]) -> None:
        """Encode the first windows in advance. This part of the work needs nothing from the screen."""
        for window in plan.track.windows[:_MAX_PREFETCHED_WINDOWS]:
            if should_stop():
                break
            self._recognizer.prepare_cached(read_window(window, audio), keep=True)

    def transcribe(
        self, plan: Plan, piece: int, folder: Path, vision: VisionResult, options: Options, progress: Progress
    ) -> list[Word]:
        """Return the words of one piece in order of time. `folder` holds what `choose_track` wrote."""
        voice = load_voice_probabilities(folder)
        glossary = Glossary(vision, options.vocabulary)
        windows = plan.pieces[piece]
        size = self._recognizer.batch_size or len(windows)
        words = []
        for first in range(0, len(windows), size):
            batch_progress = sub_progress(progress, first / len(windows), min((first + size) / len(windows), 1))
            batch = windows[first : first + size]
            words += self._transcribe_batch(batch, plan, chosen_audio(folder), voice, glossary, options, batch_progress)
        return _sort_without_overlap([trim_leading_silence(word, voice) if word.text else word for word in words])

    def _transcribe_batch(
        self,
        windows: Sequence[Window],
        plan: Plan,
        audio: AudioFile,
        voice: Samples,
        glossary: Glossary,
        options: Options,
        progress: Progress,
    ) -> list[Word]:
        clips = []
        for window in windows:
            clips.append(self._recognizer.prepare_cached(read_window(window, audio), keep=False))
            progress(0.5 * len(clips) / len(windows))

        language_is_set = options.language is not None
        languages = self._choose_languages(clips, plan.language or "en", may_switch=not language_is_set)
        batches: dict[str, list[tuple[Window, Clip]]] = defaultdict(list)
        for window, clip, language in zip(windows, clips, languages, strict=True):
            batches[language].append((window, clip))

        words = []
        for language, batch in batches.items():
            batch_transcriber = _BatchTranscriber(
                recognizer=self._recognizer,
                audio=audio,
                voice=voice,
                glossary=glossary,
                language=language,
                language_is_set=language_is_set,
            )
            words += batch_transcriber.transcribe(batch, sub_progress(progress, 0.5, 1))
        return words

    def _choose_languages(self, clips: Sequence[Clip], main_language: str, *, may_switch: bool) -> list[str]:
        detected = self._recognizer.detect_language(clips)
        if detected is None:
            return [main_language] * len(clips)
        return [choose_window_language(each, main_language, may_switch=may_switch) for each in detected]


@dataclass(frozen=True)
class _BatchTranscriber:
    """Transcribes windows in one language, and retries in smaller parts where the engine went wrong."""

    recognizer: Recognizer
    audio: AudioFile
    voice: Samples
    glossary: Glossary
    language: str
    language_is_set: bool

    def transcribe(
        self, batch: Sequence[tuple[Window, Clip]], progress: Progress, may_split: bool = True
    ) -> list[Word]:
        """Return the batch's words. A window with a loop or with missed speech is retried once, in two halves."""
        transcripts = self.recognizer.transcribe([clip for _, clip in batch], self.language)
        progress(0.5)
        result: list[Word] = []
        halves: list[Window] = []
        gaps: list[tuple[Window, list[Word]]] = []
        for (window, clip), transcript in zip(batch, transcripts, strict=True):
            raw_words = _to_recording_time(transcript, window)
            words = remove_loops(raw_words, self.voice)
            missed = find_missed_speech(window, words, self.voice)
            is_faulty = bool(missed) or len(remove_loops(raw_words)) < len(raw_words)
            if may_split and is_faulty and window.length >= _MIN_SPLIT_S:
                halves += split_in_half(window, self.voice)
            else:
                gaps += [(gap, words) for gap in missed]
                result += self._correct_spelling(_start_after_gaps(words, missed), window, clip, self.language)
        for gap, words in gaps:
            result += self._transcribe_gap(gap, words)
            progress(0.5)
        progress(0.8)
        if halves:
            retries = [(half, self.recognizer.prepare(read_window(half, self.audio))) for half in halves]
            result += self.transcribe(retries, sub_progress(progress, 0.8, 1), may_split=False)
        return result

    def _transcribe_gap(self, gap: Window, surrounding_words: Sequence[Word]) -> list[Word]:
        """Transcribe missed speech on its own, since Whisper skips speech that is in another language.

        Speech that still gets no words is marked by words with empty text.
        """
        clip = self.recognizer.prepare(read_window(gap, self.audio))
        language = self._choose_gap_language(clip)
        (transcript,) = self.recognizer.transcribe([clip], language)
        words = remove_loops(_to_recording_time(transcript, gap), self.voice)
        if is_mistimed_duplicate(words, surrounding_words, self.voice):
            return []
        if _is_guessed(words):
            words = []
        missed = find_missed_speech(gap, words, self.voice)
        markers = [Word(start, end, text="") for window in missed for start, end in window.spans]
        return self._correct_spelling(_start_after_gaps(words, missed), gap, clip, language) + markers

    def _choose_gap_language(self, clip: Clip) -> str:
        if self.language_is_set:
            return self.language
        detected = self.recognizer.detect_language([clip])
        if detected is None:
            return self.language
        (probabilities,) = detected
        best = most_likely_language(probabilities)
        return best if probabilities[best] > _MIN_GAP_LANGUAGE_PROBABILITY else self.language

    def _correct_spelling(self, words: list[Word], window: Window, clip: Clip, language: str) -> list[Word]:
        return correct_spelling(
            words,
            terms=self.glossary.terms_near(window, language),
            written_words=self.glossary.written_words,
            language=language,
            vocabulary=self.glossary.vocabulary,
            score_texts=self.recognizer.text_scorer(clip, language),
        )


def _is_guessed(words: Sequence[Word]) -> bool:
    probabilities = [word.probability for word in words if word.probability is not None]
    return bool(probabilities) and fmean(probabilities) < _MIN_GAP_WORD_PROBABILITY


def _to_recording_time(words: Sequence[Word], window: Window) -> list[Word]:
    result = []
    for word in words:
        start, end = window.to_recording_time(word.start, word.end)
        result.append(word._replace(start=start, end=end))
    return result


def _start_after_gaps(words: list[Word], gaps: Sequence[Window]) -> list[Word]:
    """Make a word that was stretched over a gap start after it, so that the words in the gap come first."""
    for gap in gaps:
        words = [word._replace(start=gap.end) if word.start < gap.end <= word.end else word for word in words]
    return words


def _sort_without_overlap(words: list[Word]) -> list[Word]:
    """Sort words by start, and end each no later than the next begins. Words with equal starts keep their order."""
    ordered = sorted(words, key=lambda word: word.start)
    clipped = [word._replace(end=min(word.end, following.start)) for word, following in pairwise(ordered)]
    return clipped + ordered[-1:]
