"""Reading the name tags of a video call, and the pictures at given times."""

import numpy as np
import pytest
from PIL import Image

from domain.protocols import no_progress
from domain.recording import DEFAULT_LIMITS
from tests.support.clips import call_picture, canvas, write, write_clip
from vision.name_tags import read_name_tags, tag_text
from vision.ocr import OcrReader
from vision.ocr_models import OcrModels
from vision.stills import read_stills

NAMES = ["Ada Lovelace", "Alan Turing", "Grace Hopper", "Emmy Noether"]


@pytest.fixture(scope="module")
def read(models, tmp_path_factory):
    """Read the tags of a picture that has been through a video codec."""
    reader = OcrReader(OcrModels(models.folder))

    def run(picture):
        path = write_clip(tmp_path_factory.mktemp("call") / "call.mp4", 1, lambda _: picture, fps=1)
        ((_, image),) = read_stills(path, [0.5], DEFAULT_LIMITS, no_progress)
        return {tag.text: tag.is_highlighted for tag in read_name_tags(image, reader)}

    return run


@pytest.mark.parametrize("border", [(35, 217, 89), (127, 133, 245)], ids=["green", "violet"])
@pytest.mark.parametrize("active", [*NAMES, None])
def test_only_the_tag_in_the_bordered_tile_is_highlighted(read, active, border):
    assert read(call_picture(NAMES, active, border)) == {NAMES[2]: False} | ({active: True} if active else {})


@pytest.mark.parametrize(
    ("at", "size", "paper", "ink", "is_tag"),
    [
        ((20, 685), 18, "black", "white", True),
        ((1070, 100), 14, "black", "white", True),
        ((20, 685), 18, "white", "black", False),
        ((60, 40), 36, "black", "white", False),
        ((60, 300), 22, "black", "white", False),
    ],
    ids=["speaker view", "beside a shared screen", "footer", "title", "line of a slide"],
)
def test_a_tag_is_light_text_where_calls_put_it(read, at, size, paper, ink, is_tag):
    picture, pen = canvas((1280, 720), paper)
    write(pen, at, "Isaac Newton", size, ink)
    assert read(picture) == ({"Isaac Newton": False} if is_tag else {})


@pytest.mark.parametrize(
    ("line", "text"),
    [
        ("% Ada Lovelace (she/her)", "Ada Lovelace"),
        ("A. Turing | Bletchley", "A. Turing"),
        ("Lovelace, Ada", "Lovelace, Ada"),
        ("Jean-Luc", "Jean-Luc"),
        ("Jo", "Jo"),
        ("12:30", ""),
        ("This is a subtitle of many words", ""),
    ],
)
def test_a_tag_loses_its_additions(line, text):
    assert tag_text(line) == text


@pytest.mark.parametrize(("name", "keyframes", "start"), [("a.mp4", 7, 0), ("a.mkv", 1000, 0), ("a.ts", 10, 50)])
def test_a_still_is_the_picture_on_screen_at_its_time(tmp_path, name, keyframes, start):
    def grey(time):
        return Image.new("RGB", (64, 64), (20 * int(time + 1e-6),) * 3)

    path = write_clip(tmp_path / name, 12, grey, keyframes=keyframes, start=start)
    times = [0.1, 1.39, 2.95, 3.05, 9.5, 11.9, 30]
    stills = read_stills(path, times[::-1], DEFAULT_LIMITS, no_progress)
    assert [(time, round(np.mean(image) / 20)) for time, image in stills] == [(t, min(int(t), 11)) for t in times]
