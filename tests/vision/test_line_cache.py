"""A line that has only moved is not read again, and any other is."""

import numpy as np
import pytest

from tests.support.clips import canvas, write
from vision.line_cache import LineCache
from vision.ocr import OcrReader
from vision.ocr_models import OcrModels


@pytest.fixture
def read(models, monkeypatch):
    """A function that shows lines from a height on. It returns their texts, and those that the model had to read."""
    monkeypatch.setattr("vision.line_cache.MIN_CHARACTER_SCORE", 0)  # The score of a space varies with the CPU.
    ocr, asked = OcrModels(models.folder), []
    recognise = ocr.recognise
    monkeypatch.setattr(ocr, "recognise", lambda crop: asked.append(reading := recognise(crop)) or reading)
    reader = OcrReader(ocr)

    def show(lines, top, ink="#222"):
        picture, pen = canvas()
        for row, line in enumerate(lines):
            write(pen, (40, top + 41 * row), line, 16, ink)
        asked.clear()
        found = sorted(reader.read(np.array(picture)).lines, key=lambda line: line.top)
        return [line.text for line in found], [text for text, _ in asked]

    return show


def test_a_scroll_costs_only_its_new_lines(read):
    lines = ["Measure the queue", "Shrink the pool", "Watch for a week", "Write it down"]
    read(lines[:3], top=100)
    assert read(lines, top=47) == (lines, lines[3:])


@pytest.mark.parametrize("ink", ["#222", "#bbb"])
def test_a_line_that_differs_in_one_small_sign_is_read_anew(read, ink):
    lines = ["Total 1,380 units", "Total 1.380 units", "Total 1,880 units", "Total 1,380 units.", "Total 1,330 units"]
    for number, line in enumerate(lines):
        (text,), _ = read([line], top=30 + 57 * number, ink=ink)
        assert text.replace(" ", "") == line.replace(" ", "")


@pytest.mark.parametrize(
    ("rows", "columns"),
    [(13, slice(20, 27)), (0, slice(20, 23)), (slice(9, 11), slice(58, 60))],
    ids=["_", "accent", "."],
)
def test_a_mark_at_the_very_edge_makes_another_line(rows, columns):
    line = np.full((14, 60, 3), 255, np.uint8)
    line[3:11, 4:54] = np.random.default_rng(1).integers(0, 2, (8, 50, 1)) * 255
    marked = line.copy()
    marked[rows, columns] = 0
    readings = iter(["plain", "marked"])
    cache = LineCache(lambda _: (next(readings), [1.0]))
    assert [cache.read(crop)[0] for crop in (line, line[1:, 1:], marked)] == ["plain", "plain", "marked"]


def test_a_doubtful_line_is_read_again_until_it_is_certain():
    line = np.random.default_rng(1).integers(0, 256, (14, 60, 3), np.uint8)
    readings = iter([("Is", [0.5, 1.0]), ("ls", [0.9, 1.0])])
    cache = LineCache(lambda _: next(readings))
    assert [cache.read(line)[0] for _ in range(3)] == ["Is", "ls", "ls"]
