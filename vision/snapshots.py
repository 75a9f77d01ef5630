"""What is kept of each shot: its picture on disk and the text that OCR found in it."""

from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path

import cv2
import numpy as np

from domain.report import FrameKind
from vision.boxes import Box, boxes_to_mask
from vision.highlights import find_highlights
from vision.image_ops import DIFF_THRESHOLD, Image, Mask, edge_map, to_grey
from vision.table_grids import Grid
from vision.text_lines import TextLine

# Snapshots are classified and compared at this width, in pixels.
THUMBNAIL_WIDTH = 480
# A picture is blank if, overlays aside, less than this fraction of it is edges.
MAX_BLANK_EDGE_FRACTION = 0.012
# A picture is of one colour if, overlays aside, less than this fraction of it differs. A mouse pointer is that small.
MAX_OFF_COLOUR_FRACTION = 0.001


@dataclass(eq=False)
class Snapshot:
    """The picture and the text of one shot. The picture was taken at `time`, and all times are in seconds."""

    start: float
    end: float
    time: float
    file: Path
    lines: list[TextLine]
    """These lines are the content. Overlays are moved from here to `overlays` once they are known."""
    grids: list[Grid]
    moving_cells: Mask
    overlays: list[Box] = field(default_factory=list)
    kind: FrameKind = "slide"

    @property
    def duration(self) -> float:
        return self.end - self.start

    def load_thumbnail(self) -> Image:
        """Read a small copy of the picture from disk. It is not kept, so that memory does not grow with the video."""
        image = np.asarray(cv2.imdecode(np.fromfile(self.file, np.uint8), cv2.IMREAD_REDUCED_COLOR_2))
        height = max(round(THUMBNAIL_WIDTH * image.shape[0] / image.shape[1]), 8)
        return np.asarray(cv2.resize(image, (THUMBNAIL_WIDTH, height), interpolation=cv2.INTER_AREA), np.uint8)


@dataclass
class CachedSnapshot:
    """Wraps a snapshot while it is being compared, so that its thumbnail is loaded and analysed at most once."""

    snapshot: Snapshot

    @cached_property
    def thumbnail(self) -> Image:
        return self.snapshot.load_thumbnail()

    @cached_property
    def grey(self) -> Image:
        return to_grey(self.thumbnail)

    @cached_property
    def highlights(self) -> list[Box]:
        return find_highlights(self.thumbnail)

    @property
    def is_blank(self) -> bool:
        content_edges = edge_map(self.grey) & ~boxes_to_mask(self.snapshot.overlays, self.grey.shape)
        return bool(content_edges.mean() < MAX_BLANK_EDGE_FRACTION)

    @property
    def is_one_colour(self) -> bool:
        content = self.thumbnail[~boxes_to_mask(self.snapshot.overlays, self.grey.shape)]
        if not content.size:
            return False
        differs = np.abs(content - np.median(content, axis=0)).max(axis=1) > DIFF_THRESHOLD
        return bool(differs.mean() < MAX_OFF_COLOUR_FRACTION)

    def has_highlight_missing_from(self, other: "CachedSnapshot") -> bool:
        """Return whether this picture highlights something that the other does not."""
        return any(not highlight.overlaps_any(other.highlights) for highlight in self.highlights)
