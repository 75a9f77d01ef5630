"""What becomes a frame, and what is read in it."""

from functools import cache
from math import sin

import numpy as np
import pytest
from PIL import Image, ImageDraw, ImageFilter

from tests.support.clips import canvas, showing, slide, write, write_clip
from vision.decoding import SparseDecoder
from vision.shots import ShotDetector

PLAN = ("The plan", "Measure the queue", "Shrink the pool", "Watch for a week")
RESULT = ("The result", "Latency fell by half")


@pytest.fixture
def frames(run_vision, tmp_path):
    return lambda seconds, picture, **options: (
        run_vision(write_clip(tmp_path / "a.mp4", seconds, picture, **options)).frames
    )


def starts(found):
    return pytest.approx([frame.start for frame in found], abs=0.5)


def with_webcam(picture):
    """Add a swaying head before a noisy wall, and a wandering pointer, to each picture."""
    noise = np.random.default_rng(1)

    def draw(time):
        result = picture(time).copy()
        result.paste(Image.fromarray(noise.integers(70, 110, (90, 120, 3), np.uint8)), (510, 260))
        pen, sway = ImageDraw.Draw(result), 22 * sin(time * 2.1) + 8 * sin(time * 5)
        pen.ellipse((548 + sway, 275, 592 + sway, 345), "#d9a888")
        x, y = 420 + 50 * sin(time / 2), 150 + 60 * sin(time / 3)
        pen.polygon([(x, y), (x, y + 13), (x + 9, y + 9)], "black")
        return result

    return draw


def test_builds_merge_and_a_slide_shown_again_is_recognised(frames):
    schedule = {0: slide(*PLAN[:2]), 3: slide(*PLAN[:3]), 6: slide(*PLAN), 9: slide(*RESULT), 14: slide(*PLAN)}
    found = frames(19, with_webcam(showing(schedule)))
    assert starts(found) == [0, 9, 14]
    assert [(f.text.splitlines(), f.kind, f.repeat_of) for f in found] == [
        ([*PLAN], "slide", None),
        ([*RESULT], "slide", None),
        ([*PLAN], "slide", "f1"),
    ]


def test_a_changed_digit_or_a_replaced_line_is_a_new_frame(frames):
    lines = ["Revenue grew 10 percent", "Revenue grew 11 percent", "Revenue grew 18 percent", "Costs stayed flat"]
    found = frames(12, with_webcam(lambda time: slide("Results", lines[int(time // 3)])))
    assert [frame.text.splitlines()[1] for frame in found] == lines


def test_pen_strokes_merge_into_their_slide(frames):
    def picture(time):
        result = slide(*(PLAN if time < 10 else RESULT)).copy()
        if time < 10:
            ImageDraw.Draw(result).line(
                [(330 + x, 180 + 50 * sin(x / 20)) for x in range(int(time * 28) + 2)], "red", 3
            )
        return result

    found = frames(14, picture)
    assert starts(found) == [0, 10]
    assert found[0].time > 9.4


def test_a_presenter_in_front_of_the_slide_causes_no_frames(frames):
    def picture(time):
        result = slide(*(PLAN if time < 14 else RESULT)).copy()
        x = 300 + 190 * sin(time * 0.8)
        ImageDraw.Draw(result).ellipse((x - 22, 110, x + 22, 170), "#c9987a")
        ImageDraw.Draw(result).rectangle((x - 45, 170, x + 45, 360), "#30384a")
        return result

    found = frames(24, picture)
    assert starts(found) == [0, 14]
    assert found[0].text.splitlines() == [*PLAN]


def test_captions_footers_logos_and_clocks_are_not_content(run_vision, tmp_path):
    said = [
        "first we start the ANDI tool",
        "then we look at each queue",
        "and write down its length",
        "which takes about a week",
    ]
    pages = [PLAN, RESULT, ("Next steps", "Buy a second server"), ("Thank you", "Any questions")]

    def picture(time):
        result = slide(*pages[int(time // 8)]).copy()
        pen = ImageDraw.Draw(result)
        pen.rectangle((160, 278, 480, 312), "black")
        write(pen, (320, 295), said[int(time // 2) % 4], 22, "white", anchor="mm")
        write(pen, (40, 340), f"Operations review, spring edition {int(time // 8) + 1}", 12, "#555")
        write(pen, (570, 340), f"10:04:{int(time):02}", 13)
        write(pen, (545, 10), "ACME", 26, "#b22")
        return result

    result = run_vision(write_clip(tmp_path / "a.mp4", 32, picture))
    assert [tuple(frame.text.splitlines()) for frame in result.frames] == pages
    assert [frame.title for frame in result.frames] == [page[0] for page in pages]
    assert any("ANDI" in overlay.text and overlay.start < 2 for overlay in result.overlays)


@pytest.mark.parametrize("ruled", [True, False])
def test_a_table_keeps_its_rows_and_columns(frames, ruled):
    table = [["Route", "Peak", "Evening"], ["Express coach", "10 min", "30 min"], ["Local bus", "15 min", "60 min"]]
    picture = slide("Headways").copy()
    pen = ImageDraw.Draw(picture)
    for row, cells in enumerate(table):
        for column, text in enumerate(cells):
            x, y = 40 + 180 * column, 110 + 50 * row
            pen.rectangle((x, y, x + 180, y + 50), outline="black" if ruled else None)
            write(pen, (x + 10, y + 12), text)
    (frame,) = frames(4, lambda time: picture)
    assert [[found.header, *found.rows] for found in frame.tables] == [table]
    assert frame.text.splitlines()[:3] == ["Headways", "Route | Peak | Evening", "Express coach | 10 min | 30 min"]


def test_columns_are_read_one_after_the_other(frames):
    picture = slide("Two options", "Keep the old server", "Cheap to run", "Slow at night").copy()
    for row, line in enumerate(["Rent a new one", "Costs more", "Always quick"]):
        write(ImageDraw.Draw(picture), (360, 100 + 44 * row), line)
    assert frames(4, lambda time: picture)[0].text.splitlines()[3:5] == ["Slow at night", "Rent a new one"]


def terminal(*lines):
    picture, pen = canvas(paper="#101418")
    for row, line in enumerate(lines[-11:]):
        write(pen, (10, 8 + 31 * row), line, 22, "#e8e8e8")
    return picture


def test_commands_are_kept_once_each_even_if_they_scroll_away(frames):
    prompt, schedule, screen, time = "me@box:~$ ", {}, [], 0
    output = {
        "du -sh": ["14G ."],
        "cat notes.txt": [f"note number {n} of the week" for n in range(30)],
        "df -h": ["ok"],
    }
    for command in ("du -sh", "cat notes.txt", "du -sh", "df -h"):
        schedule[time], time = terminal(*screen, prompt), time + 2
        for typed in range(1, len(command) + 1):
            schedule[time], time = terminal(*screen, prompt + command[:typed]), time + 0.2
        screen += [prompt + command, *output[command]]
        time += 0.3
    schedule[time] = terminal(*screen, prompt)
    found = frames(time + 3, showing(schedule), fps=10)
    assert [command.text for frame in found for command in frame.commands] == [*output]
    assert {frame.kind for frame in found} == {"code"}
    assert len(found) <= 4


def test_an_opened_menu_and_a_highlighted_control_are_steps(frames):
    def window(menu=False, marked=None):
        picture, pen = canvas((800, 450))
        for column, label in enumerate(["Home", "Reports", "Settings", "Account"]):
            write(pen, (20 + 130 * column, 14), label, 15)
        for row in range(7):
            write(pen, (20, 90 + 40 * row), f"Invoice {1041 + row} was sent to the customer on time", 15)
        if menu:
            pen.rectangle((270, 40, 450, 200), "#eee", "black")
            for row, label in enumerate(["Change password", "Export all data", "Close account"]):
                write(pen, (280, 54 + 48 * row), label, 15)
        if marked is not None:
            pen.rectangle((8 + 130 * marked, 4, 100 + 130 * marked, 40), outline="red", width=4)
        return picture

    found = frames(16, showing({0: window(marked=1), 4: window(marked=2), 8: window(menu=True), 10: window(marked=3)}))
    assert starts(found) == [0, 4, 8, 10]
    assert {frame.kind for frame in found} == {"screen"}
    assert "Export all data" in found[2].text


@cache
def landscape(seed):
    coarse = np.random.default_rng(seed).integers(0, 200, (9, 40, 3), np.uint8) * np.array([0.4, 1, 1])
    return (
        Image.fromarray(coarse.astype(np.uint8)).resize((800, 180), Image.BICUBIC).filter(ImageFilter.EDGE_ENHANCE_MORE)
    )


def test_footage_gives_a_bounded_set_spread_over_its_length(frames):
    found = frames(240, lambda t: landscape(int(t // 4)).crop((t % 4 * 80, 0, t % 4 * 80 + 320, 180)), fps=4)
    assert 15 <= len(found) <= 32
    assert max(frame.length for frame in found) < 30
    assert {frame.kind for frame in found} == {"scene"}


class TestSparseKeyframes:
    """These clips have a keyframe every 8 s and none at a change of slide, so the decoder skips most frames."""

    def clip(self, folder, picture):
        keyframes = {"x264-params": "scenecut=0"}
        return write_clip(folder / "a.mp4", 64, with_webcam(picture), fps=15, keyframes=120, coding=keyframes)

    def test_a_slide_shown_briefly_between_two_keyframes_is_found(self, run_vision, tmp_path):
        path = self.clip(
            tmp_path, showing({0: slide(*PLAN), 42: slide(*RESULT), 44: slide(*PLAN), 59: slide("The end")})
        )
        found = run_vision(path).frames
        assert [frame.title for frame in found] == ["The plan", "The result", "The plan", "The end"]
        assert starts(found) == [0, 42, 44, 59]
        finder, times = ShotDetector(), []
        list(finder.shots((times.append(s.time) or s for s in SparseDecoder(path, finder.compare).samples()), 64))
        assert len(times) < 64 * 4 / 3

    def filmed(self, folder, picture):
        """Film a presenter who sways a little all the time, and much in every third second."""
        texture = Image.fromarray(np.random.default_rng(1).integers(0, 255, (16, 10, 3), np.uint8)).resize((150, 240))

        def draw(time):
            result = picture(time).copy()
            result.paste(texture.rotate(sin(time * 3) + 9 * sin(time) ** 8 * sin(time * 5), Image.BILINEAR), (480, 120))
            return result

        keyframes = {"x264-params": "scenecut=0"}
        return write_clip(folder / "a.mp4", 64, draw, fps=30, keyframes=240, coding=keyframes)

    def test_gestures_are_skipped_and_cuts_at_their_peaks_are_found(self, run_vision, tmp_path, monkeypatch):
        path = self.filmed(tmp_path, showing({0: slide(*PLAN), 42.4: slide(*RESULT), 45.5: slide(*PLAN)}))
        assert starts(run_vision(path).frames) == [0, 42.4, 45.5]

        def count_samples():
            finder, samples = ShotDetector(), []
            list(finder.shots((samples.append(1) or s for s in SparseDecoder(path, finder.compare).samples()), 64))
            return len(samples)

        with_filter = count_samples()
        monkeypatch.setattr("vision.gestures.PROOFS_AT_START", 1000)
        assert with_filter < count_samples()

    def test_in_a_talk_whose_slides_fade_no_gradual_change_is_taken_for_a_gesture(self, run_vision, tmp_path):
        changes = {26: slide(*PLAN), 50: slide(*RESULT), 54: slide(*PLAN)}

        def picture(time):
            result = slide("Welcome", "Thanks for coming")
            for start, page in changes.items():
                result = Image.blend(result, page, min(max(time - start, 0), 1))
            return result

        titles = [frame.title for frame in run_vision(self.filmed(tmp_path, picture)).frames]
        assert titles == ["Welcome", "The plan", "The result", "The plan"]

    def test_writing_that_the_noise_hides_is_kept_whole(self, run_vision, tmp_path):
        text = "Each letter arrives alone and late"
        path = self.clip(tmp_path, lambda t: slide("Notes", text[: max(int(t - 18), 0)]) if t < 54 else slide(*RESULT))
        assert [frame.text for frame in run_vision(path).frames] == [f"Notes\n{text}", "\n".join(RESULT)]
