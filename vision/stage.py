"""The frames stage, which turns a video into its key frames and their text. `extract_frames` lists the steps."""

import shutil
from collections.abc import Iterator, Mapping, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from pathlib import Path
from statistics import fmean

import cv2

from domain.evidence import VisionResult
from domain.files import fsync_path
from domain.protocols import Progress
from domain.recording import DEFAULT_LIMITS, Limits
from domain.report import Command, Frame, Notice, Span, Table
from domain.spans import format_time, merge, subtract
from domain.time_range import WHOLE_RECORDING, TimeRange
from vision.appearances import Appearance, merge_snapshots
from vision.decoding import SparseDecoder
from vision.frame_kinds import classify_snapshot, propagate_screen_kind
from vision.frame_limit import limit_appearances
from vision.image_ops import Image
from vision.ocr import OcrReader
from vision.overlays import remove_overlays
from vision.reading_order import sort_in_reading_order
from vision.repeats import mark_repeats
from vision.sampling import Sample
from vision.shell_commands import find_commands
from vision.shots import Shot, ShotDetector
from vision.snapshots import Snapshot
from vision.tables import extract_tables, format_table
from vision.text_lines import TextLine, join_rows, strip_bullet
from vision.titles import choose_title
from vision.transitions import drop_empty_screens, drop_transitions

# The quality, out of 100, at which pictures are stored.
JPEG_QUALITY = 88


def extract_frames(
    media: Path,
    duration: float,
    folder: Path,
    route: str,
    reader: OcrReader,
    progress: Progress,
    limits: Limits = DEFAULT_LIMITS,
    time_range: TimeRange = WHOLE_RECORDING,
) -> VisionResult:
    """Find the key frames of a video within `time_range`, and read their text, tables and shell commands.

    `folder` is emptied first. Each frame's picture is left in it as ID.jpg, and the frame's `image` is `route`/ID.
    """
    shutil.rmtree(folder, ignore_errors=True)
    folder.mkdir()

    start, end = time_range.within(duration)
    snapshots, damaged = _take_snapshots(media, duration, folder, reader, progress, limits, time_range)
    overlays = remove_overlays(snapshots)
    for index, snapshot in enumerate(snapshots):
        snapshot.kind = classify_snapshot(snapshot, snapshot.load_thumbnail())
        progress(0.95 + 0.05 * index / len(snapshots))
    propagate_screen_kind(snapshots)

    appearances = drop_empty_screens(drop_transitions(list(merge_snapshots(snapshots))))
    kept = limit_appearances(appearances, end - start)
    was_limited = len(kept) < len(appearances)
    mark_repeats(kept)
    kept = drop_transitions(kept)  # Brief repeats can only be dropped now that they are marked.

    commands = find_commands(snapshots)
    frame_ids = {appearance: f"f{number}" for number, appearance in enumerate(kept, 1)}
    frames = [_build_frame(appearance, frame_ids, route, commands) for appearance in kept]
    _keep_frame_pictures(frame_ids, snapshots, folder)

    warnings = []
    if was_limited:
        message = f"The picture changes often: {len(kept)} of {len(appearances)} views were kept as frames."
        warnings.append(Notice(code="frames_thinned", message=message))
    if damaged:
        first_start, _ = damaged[0]
        message = f"Part of the picture is damaged and was skipped, first at {format_time(first_start)}."
        warnings.append(Notice(code="damaged_video", message=message))
    coverage = subtract([(start, end)], damaged) if snapshots else []
    return VisionResult(frames=frames, overlays=overlays, coverage=coverage, warnings=warnings)


def _take_snapshots(
    media: Path,
    duration: float,
    folder: Path,
    reader: OcrReader,
    progress: Progress,
    limits: Limits,
    time_range: TimeRange,
) -> tuple[list[Snapshot], list[Span]]:
    """Cut the video into shots, and store and read one picture of each. Also return the damaged spans."""
    shot_finder = ShotDetector()
    decoder = SparseDecoder(media, shot_finder.compare, limits, time_range)
    start, end = time_range.within(duration)

    def decode_with_progress() -> Iterator[Sample]:
        for sample in decoder.samples():
            progress(0.95 * min((sample.time - start) / max(end - start, 1), 1))
            yield sample

    def take_snapshot(shot: Shot, image: Image, file: Path) -> Snapshot:
        _, jpeg = cv2.imencode(".jpg", image, (cv2.IMWRITE_JPEG_QUALITY, JPEG_QUALITY))
        file.write_bytes(jpeg.tobytes())
        ocr_result = reader.read(image)
        return Snapshot(
            start=min(shot.start, end),
            end=min(shot.end, end),
            time=min(shot.sample.time, end),
            file=file,
            lines=ocr_result.lines,
            grids=ocr_result.grids,
            moving_cells=shot.moving_cells,
        )

    snapshots: list[Future[Snapshot]] = []
    reader.clear_cache()
    with ThreadPoolExecutor(max_workers=1) as reading:  # The next shot is found while this one is read.
        for index, shot in enumerate(shot_finder.shots(decode_with_progress(), end, start)):
            image = shot.sample.to_image()
            if snapshots:
                snapshots[-1].result()
            snapshots.append(reading.submit(take_snapshot, shot, image, folder / f"view-{index}.jpg"))
    # Damage before the range still spoils the pictures that are built on it, but is no gap in the range itself.
    damaged = merge((span for span in decoder.damaged if span[1] >= start), gap=1)
    return [snapshot.result() for snapshot in snapshots], damaged


def _build_frame(
    appearance: Appearance, frame_ids: Mapping[Appearance, str], route: str, all_commands: Sequence[Command]
) -> Frame:
    snapshot = appearance.snapshot
    commands = [command for command in all_commands if appearance.start <= command.time < appearance.end]
    tables: list[Table] = []
    if snapshot.kind == "code":
        lines = appearance.lines
        ordered_lines = join_rows(lines)
    else:
        located_tables, lines = extract_tables(appearance.lines, snapshot.grids)
        tables = [table for _, table in located_tables]
        # Each table takes its place in the reading order as if it were one line.
        table_lines = [
            TextLine(box.left, box.top, box.right, box.bottom, text=format_table(table), score=1)
            for box, table in located_tables
        ]
        ordered_lines = sort_in_reading_order([*lines, *table_lines])
    texts = [strip_bullet(line.text) for line in ordered_lines]
    return Frame(
        id=frame_ids[appearance],
        start=appearance.start,
        end=appearance.end,
        time=snapshot.time,
        kind=snapshot.kind,
        title=choose_title(snapshot, lines, commands),
        text="\n".join(text for text in texts if text),
        image=f"{route}/{frame_ids[appearance]}",
        repeat_of=frame_ids.get(appearance.repeat_of) if appearance.repeat_of else None,
        tables=tables,
        commands=commands,
        confidence=min(fmean(line.score for line in appearance.lines), 1) if appearance.lines else None,
    )


def _keep_frame_pictures(frame_ids: Mapping[Appearance, str], snapshots: Sequence[Snapshot], folder: Path) -> None:
    """Rename the picture of each frame to its id, delete the other pictures, and flush the folder to disk."""
    for appearance, frame_id in frame_ids.items():
        fsync_path(appearance.snapshot.file.replace(folder / f"{frame_id}.jpg"))
    for snapshot in snapshots:
        snapshot.file.unlink(missing_ok=True)
    fsync_path(folder)
