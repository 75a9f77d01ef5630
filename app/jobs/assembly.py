"""Combines the outputs of the stages into the agents' evidence, and those of the agents into the report."""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence

from app.jobs.time_range import cover_recording, time_range_warnings
from app.storage.job import JobRecord
from domain.evidence import Evidence, SpeakerOrigin, Transcript, VisionResult
from domain.languages import UNREADABLE_SCRIPTS
from domain.recording import Mode, Recording
from domain.report import Coverage, Notice, Participant, Report, Segment, Span, Video
from domain.spans import format_time, merge, subtract, total_length
from graph.state import AgentResult, combine_findings

# Captions often run this far past the last frame, so an overrun up to this length is ignored.
_MAX_CAPTION_OVERRUN_S = 2.0


def gather_evidence(job: JobRecord, recording: Recording, vision: VisionResult, transcript: Transcript) -> Evidence:
    """Return the agents' input. A label on every sentence of a lone voice would tell them nothing, so it has none."""
    start, end = job.options.time_range.within(recording.duration)
    segments = _segments_within(transcript, (start, end))
    if len(transcript.speakers) == 1:
        segments = [segment.model_copy(update={"speaker": None}) for segment in segments]
    return Evidence(
        start=start,
        duration=end,
        is_part=end - start < recording.duration,
        language=transcript.language,
        segments=segments,
        frames=vision.frames,
        **job.options.model_dump(include={"kind", "focus", "output_language"}),
    )


def _segments_within(transcript: Transcript, span: Span) -> list[Segment]:
    """Return the sentences that start before the analysed span ends. Captions may be those of a longer recording."""
    start, end = span
    return [
        segment.model_copy(update={"start": max(segment.start, start), "end": min(max(segment.end, start), end)})
        for segment in transcript.segments
        if segment.start < end or segment.end <= end
    ]


def assemble_report(
    job: JobRecord,
    recording: Recording,
    vision: VisionResult,
    transcript: Transcript,
    results: Mapping[str, AgentResult],
    outages: Mapping[str, Notice],
    mode: Mode,
) -> Report:
    """Build the report. It is partial if the media is damaged, a stage met an outage, or an agent failed."""
    evidence = gather_evidence(job, recording, vision, transcript)
    segments = _segments_within(transcript, (evidence.start, evidence.duration))
    findings = combine_findings(results.values())
    agent_failures = {name: result.warning for name, result in results.items() if result.warning}

    missing = [*outages, *agent_failures]
    picture_is_undecodable = recording.has_picture and not vision.frames and "frames" not in outages
    if recording.readable < evidence.duration or picture_is_undecodable:
        missing.insert(0, "media")

    stage_usage = {"probe": recording.usage, "frames": vision.usage, "speech": transcript.usage}
    agent_usage = {name: result.usage for name, result in results.items()}
    past_the_end = (evidence.duration, float("inf"))
    return Report(
        job_id=job.id,
        status="partial" if missing else "succeeded",
        video=Video(
            name=job.name,
            duration=recording.duration,
            language=transcript.language,
            kind=findings.kind,
            audio_track=transcript.track,
            mixed_audio_tracks=transcript.mixed_tracks,
            has_picture=recording.has_picture,
            has_sound=recording.has_sound,
            clock_start=recording.clock_start,
        ),
        summary=findings.summary,
        summary_evidence=findings.summary_evidence,
        review=findings.review,
        participants=_participants(segments, transcript.speakers),
        parts=findings.parts,
        transcript=segments,
        frames=evidence.frames,
        topics=cover_recording(findings.topics, recording.duration),
        key_moments=findings.key_moments,
        correlations=findings.correlations,
        insights=findings.insights,
        coverage=Coverage(heard=subtract(transcript.coverage, [past_the_end]), seen=vision.coverage),
        warnings=[
            *time_range_warnings(job.options.time_range, recording.duration),
            *recording.warnings,
            *_media_warnings(job, recording, vision, transcript, evidence, outages),
            *vision.warnings,
            *transcript.warnings,
            *outages.values(),
            *agent_failures.values(),
            *(notice for result in results.values() for notice in result.notices),
            *_ignored_option_warnings(job, mode),
        ],
        missing=missing,
        usage=stage_usage | agent_usage,
    )


def _participants(segments: Sequence[Segment], origins: Mapping[str, SpeakerOrigin]) -> list[Participant]:
    """Return the speakers with their speaking time, the longest first."""
    spans = defaultdict[str, list[tuple[float, float]]](list)
    for segment in segments:
        if segment.speaker:
            spans[segment.speaker].append((segment.start, segment.end))
    from_captions = SpeakerOrigin(source="captions")
    participants = [
        Participant(name=name, seconds=total_length(merge(spoken)), **origins.get(name, from_captions).model_dump())
        for name, spoken in spans.items()
    ]
    return sorted(participants, key=lambda participant: -participant.seconds)


def _ignored_option_warnings(job: JobRecord, mode: Mode) -> Iterator[Notice]:
    """Warn if a job in quick mode has options that only the writer can apply."""
    if mode == "quick" and (job.options.focus or job.options.output_language):
        message = "The focus and the output language were not applied: they need the full mode."
        yield Notice(code="option_ignored", message=message)


def _media_warnings(
    job: JobRecord,
    recording: Recording,
    vision: VisionResult,
    transcript: Transcript,
    evidence: Evidence,
    outages: Mapping[str, Notice],
) -> Iterator[Notice]:
    """Warn of what the media file lacks, and of what could not be read from it reliably."""
    if job.media_type is None:
        return
    if not recording.has_picture:
        yield Notice(code="no_video", message="The file has no picture, so the report is made from the speech alone.")
    elif not vision.frames and "frames" not in outages:
        yield Notice(code="damaged_video", message="No part of the picture could be decoded.")
    if not transcript.segments and "speech" not in outages:
        if recording.has_sound:
            yield Notice(code="no_speech", message="No speech was found in the sound.")
        else:
            yield Notice(code="no_audio", message="The file has no sound, so the report is made from the screen alone.")
    end = max((segment.end for segment in transcript.segments), default=0)
    left_out = len(transcript.segments) - len(evidence.segments)
    if (left_out and evidence.duration == recording.duration) or end > recording.duration + _MAX_CAPTION_OVERRUN_S:
        message = f"The captions run to {format_time(end)}, past the file's end. They may be another file's."
        if left_out:
            message += f" Of their {len(transcript.segments)} sentences, the last {left_out} were left out."
        yield Notice(code="captions_too_long", message=message)
    if evidence.speech_is_guessed:
        message = (
            "The speech model was unsure of most words, so much of the transcript is wrong. "
            "Use the full mode or a larger SHOWTELL_WHISPER_MODEL, or give captions."
        )
        yield Notice(code="speech_uncertain", message=message)
    used_built_in_ocr = vision.frames and vision.usage.method == "rapidocr"
    if used_built_in_ocr and (script := UNREADABLE_SCRIPTS.get(transcript.language or "")):
        message = f"The built-in OCR model skips {script} script. To read it, set SHOWTELL_OCR_MODEL."
        yield Notice(code="script_not_read", message=message)
