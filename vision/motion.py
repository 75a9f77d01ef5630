"""Track where the picture keeps moving, as it does in a webcam inset, around a presenter or in camera footage."""

from math import exp

import numpy as np
from numpy.typing import NDArray

from vision.image_ops import Mask, fill_bounding_boxes

# Motion is counted in a grid of this many rows and columns of cells.
GRID_SHAPE = (36, 64)
# A cell has changed if more than this fraction of its pixels have.
MIN_CELL_CHANGE = 0.012
# A cell is moving if it changed in more than this fraction of the recent samples.
MIN_MOTION_RATE = 0.22
# The number of recent samples that count: the time constant of the exponential moving average.
MOTION_MEMORY = 40
# In these first seconds of a video, it is not yet known where the picture keeps moving.
WARM_UP_S = 8.0
# The picture is camera footage if more than this fraction of its cells are moving.
MIN_FOOTAGE_MOTION = 0.35


class MotionTracker:
    """Keeps an exponential moving average of how often each grid cell changes."""

    def __init__(self) -> None:
        self.moving_cells: Mask = np.zeros(GRID_SHAPE, bool)
        self._change_sums = np.zeros(GRID_SHAPE, np.float32)
        self._total_weight = 4.0  # It starts as if a few still samples had been seen.
        self._wide_changes_in_a_row = 0

    @property
    def is_footage(self) -> bool:
        return bool(self.moving_cells.mean() > MIN_FOOTAGE_MOTION)

    def update(self, changed_cells: Mask) -> bool:
        """Add the changed cells of one sample to the average, and return whether they were counted.

        A slide change alters much at once and says nothing about where motion is. So a wide change is counted only
        from the fourth in a row.
        """
        if changed_cells.mean() > 0.25:
            self._wide_changes_in_a_row += 1
        else:
            self._wide_changes_in_a_row = 0
        if 0 < self._wide_changes_in_a_row < 4:
            return False
        decay = exp(-1 / MOTION_MEMORY)
        self._change_sums = self._change_sums * np.float32(decay) + changed_cells
        self._total_weight = self._total_weight * decay + 1
        self.moving_cells = fill_bounding_boxes(self._change_sums > MIN_MOTION_RATE * self._total_weight)
        return True


def find_changed_cells(flat_indices: NDArray[np.intp], shape: tuple[int, ...]) -> Mask:
    """Return the grid cells that have changed, given the flat indices of the changed pixels and the image's shape."""
    height, width = shape
    grid_rows, grid_columns = GRID_SHAPE
    y, x = np.divmod(flat_indices, width)
    cell_indices = y * grid_rows // height * grid_columns + x * grid_columns // width
    counts = np.bincount(cell_indices, minlength=grid_rows * grid_columns)
    return np.asarray(counts.reshape(GRID_SHAPE) > MIN_CELL_CHANGE * height * width / counts.size)
