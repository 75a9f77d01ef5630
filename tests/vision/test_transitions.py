"""Transitions between slides, empty screens, and when a slide begins."""

import pytest
from PIL import Image, ImageOps

from tests.support.clips import canvas, showing, slide, write_clip

PAGES = [
    ("Sales grew", "Orders doubled in spring", "Margin reached 14 percent"),
    ("Costs fell", "Freight became cheaper", "Rent dropped by 300 euros"),
    ("Hiring stops", "Twelve posts stay vacant", "Interns leave during August"),
]
BLACK, _ = canvas(paper="black")


def push(old, new, share):
    picture = old.copy()
    picture.paste(old, (-round(share * old.width), 0))
    picture.paste(new, (round((1 - share) * old.width), 0))
    return picture


def wipe(old, new, share):
    picture, left = old.copy(), round((1 - share) * old.width)
    picture.paste(new.crop((left, 0, *new.size)), (left, 0))
    return picture


def fade_through_black(old, new, share):
    return Image.blend(BLACK, old if share < 0.5 else new, abs(2 * share - 1))


def with_transitions(schedule, effect, seconds):
    """Return the `picture` argument of write_clip, with an effect of so many seconds centred on each change."""
    still = showing(schedule)

    def picture(time):
        for start in list(schedule)[1:]:
            if abs(time - start) < seconds / 2:
                return effect(still(start - 0.01), still(start), 0.5 + (time - start) / seconds)
        return still(time)

    return picture


@pytest.fixture
def frames(run_vision, tmp_path):
    return lambda seconds, picture, fps=10: (
        run_vision(write_clip(tmp_path / "a.mp4", seconds, picture, fps=fps, keyframes=4 * fps)).frames
    )


def pages(found):
    return [tuple(frame.text.splitlines()) for frame in found]


@pytest.mark.parametrize(
    ("effect", "seconds", "is_dark"),
    [
        (Image.blend, 0.6, False),
        (Image.blend, 3, False),
        (Image.blend, 1.5, True),
        (push, 2, False),
        (wipe, 1.5, False),
        (fade_through_black, 2, False),
        (fade_through_black, 1.5, True),
    ],
)
def test_a_transition_leaves_only_the_slides_at_its_ends(frames, effect, seconds, is_dark):
    slides = [ImageOps.invert(slide(*page)) if is_dark else slide(*page) for page in PAGES]
    picture = with_transitions(dict(zip((0, 6, 13), slides, strict=True)), effect, seconds)
    found = frames(20, picture)
    assert pages(found) == PAGES
    assert [frame.start for frame in found] == pytest.approx([0, 6, 13], abs=seconds / 2 + 0.1)
    assert [picture(frame.time) for frame in found] == slides


def test_a_brief_slide_between_two_fades_is_kept(frames):
    schedule = {0: slide(*PAGES[0]), 5: slide(*PAGES[1]), 6.8: slide(*PAGES[2])}
    assert pages(frames(11, with_transitions(schedule, Image.blend, 0.8))) == PAGES


def test_a_fade_that_changes_one_line_gives_both_states(frames):
    states = [(*PAGES[0], "Costs stayed flat"), (*PAGES[0], "Rent went up")]
    assert pages(frames(10, with_transitions({0: slide(*states[0]), 5: slide(*states[1])}, Image.blend, 2))) == states


def test_a_black_screen_is_no_frame_and_no_part_of_one(frames):
    schedule = {0: BLACK, 4: slide(*PAGES[0]), 8: BLACK, 13: slide(*PAGES[1]), 17: BLACK}
    found = frames(22, with_transitions(schedule, Image.blend, 1))
    assert pages(found) == PAGES[:2]
    assert [time for frame in found for time in (frame.start, frame.end)] == pytest.approx([4, 8, 13, 17], abs=0.35)


def test_a_small_drawing_without_words_is_no_empty_screen(frames):
    drawing, pen = canvas(paper="black")
    pen.ellipse((280, 140, 360, 220), outline="white", width=2)
    assert [frame.start for frame in frames(10, showing({0: slide(*PAGES[0]), 5: drawing}))] == [0, 5]


def test_a_video_that_is_black_throughout_keeps_one_frame(frames):
    assert [(frame.start, frame.end) for frame in frames(5, lambda time: BLACK)] == [(0, 5)]


def test_a_slide_starts_with_the_first_video_frame_that_shows_it(frames):
    found = frames(9, showing(dict(zip((0, 3.05, 6.35), (slide(*page) for page in PAGES), strict=True))), fps=20)
    assert [frame.start for frame in found] == pytest.approx([0, 3.05, 6.35], abs=0.01)
