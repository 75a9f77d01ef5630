import pytest
from hypothesis import given
from hypothesis import strategies as st

from domain.errors import BadInput
from speech.captions import read_captions

FIRST, SECOND = "We ship on Friday if R&D agrees.", "Keep x < 5 until then."
CLEAN = "WEBVTT\n\n00:00:01.000 --> 00:00:04.000\nWe ship on Friday if R&amp;D agrees.\n\n"
CLEAN += "00:00:05.000 --> 00:00:08.000\nKeep x &lt; 5 until then.\n"
SRT = f"1\n00:00:01,000 --> 00:00:04,000\n{FIRST}\n\n2\n00:00:05,000 --> 00:00:08,000\n{SECOND}\n"
FILE_VARIANTS = {
    "clean": CLEAN.encode(),
    "srt": SRT.encode(),
    "BOM and CRLF": SRT.replace("\n", "\r\n").encode("utf-8-sig"),
    "UTF-16": CLEAN.encode("utf-16"),
    "styled": SRT.replace("We ship", '{\\an8}<font color="#ff0"><i>We ship</i></font>').encode(),
    "trailing spaces": SRT.replace("\n", "  \n").encode(),
    "wrapped": SRT.replace(" if ", "\nif ").encode(),
    "noises": SRT.replace("Keep", "[Music] Keep").encode(),
    "rare noises": SRT.replace("Keep", "[DOOR CREAKS] Keep").replace("agrees.", "agrees. [tyres squeal]").encode(),
    "noises mid-sentence": SRT.replace(" if ", " [laughs] if ").replace("then.", "then.\n[Thunder]").encode(),
    "empty cues": (
        "1\n00:00:00,000 --> 00:00:01,000\n\n"
        + SRT.replace("\n2\n", "\n2\n00:00:04,000 --> 00:00:05,000\n\n\n3\n")
        + "\n4\n00:00:08,000 --> 00:00:09,000\n"
    ).encode(),
    "blocks and settings": CLEAN.replace(
        "WEBVTT\n", "WEBVTT\nKind: captions\n\nSTYLE\n::cue { color: red }\n\nNOTE a remark\n"
    )
    .replace(":04.000", ":04.000 align:start position:0%")
    .encode(),
    "rolling": (
        b"WEBVTT\n\n00:00:01.000 --> 00:00:02.490\n \nWe<00:00:01.400><c> ship</c><00:00:02.000><c> on Friday</c>\n\n"
        b"00:00:02.490 --> 00:00:02.500\nWe ship on Friday\n \n\n"
        b"00:00:02.500 --> 00:00:04.000\nWe ship on Friday\nif<00:00:03.000><c> R&amp;D agrees.</c>\n\n"
        b"00:00:04.000 --> 00:00:05.000\nif R&amp;D agrees.\n \n\n"
        b"00:00:05.000 --> 00:00:08.000\nif R&amp;D agrees.\nKeep<00:00:06.000><c> x &lt; 5 until then.</c>\n"
    ),
}
SPEAKERS = {
    "Zoom": SRT.replace("We", "Host (she/her): We").replace("Keep", "Guest 2: Keep"),
    "brackets": SRT.replace("We", "[Host (she/her)] We").replace("Keep", "[Guest 2]\nKeep"),
    "Teams": CLEAN.replace("00:00:01", "a1-b2/17-0\n00:00:01")
    .replace("We", "<v Host (she/her)>We")
    .replace("agrees.", "agrees.</v>")
    .replace("Keep", "<v Guest 2>Keep"),
}


def read(folder, content):
    (folder / "captions").write_bytes(content)
    return read_captions(folder / "captions", None)


@pytest.mark.parametrize("form", FILE_VARIANTS)
def test_however_they_are_saved_the_transcript_is_the_same(tmp_path, form):
    transcript = read(tmp_path, FILE_VARIANTS[form])
    assert [(s.start, s.end, s.text, s.speaker) for s in transcript.segments] == [
        (1, 4, FIRST, None),
        (5, 8, SECOND, None),
    ]
    assert transcript.language == "en"


@pytest.mark.parametrize("tool", SPEAKERS)
def test_speakers_are_kept(tmp_path, tool):
    segments = read(tmp_path, SPEAKERS[tool].encode()).segments
    assert [(s.speaker, s.text) for s in segments] == [("Host (she/her)", FIRST), ("Guest 2", SECOND)]


def read_lines(folder, *lines):
    text = "".join(f"{n}\n00:00:{n:02},000 --> 00:00:{n:02},900\n{line}\n\n" for n, line in enumerate(lines, 1))
    return [(s.speaker, s.text) for s in read(folder, text.encode()).segments]


@pytest.mark.parametrize(
    "name",
    ["Maria de la Cruz - City of Austin", "Dr. Bo Chen, Office of the Chief Financial Officer", "+1 555 0100"],
)
@pytest.mark.parametrize("unlabelled", [0, 4])
def test_long_names_and_numbers_are_speakers(tmp_path, name, unlabelled):
    found = read_lines(tmp_path, "Ann Lee: Hello.", f"{name}: I object.", "Ann Lee: Noted.", *["Go on."] * unlabelled)
    assert found[:3] == [("Ann Lee", "Hello."), (name, "I object."), ("Ann Lee", "Noted.")]


def test_a_long_clause_before_a_colon_is_speech(tmp_path):
    line = "What I told Maria on Friday is this: we ship."
    assert read_lines(tmp_path, *["Ann Lee: Hello."] * 4, line)[-1] == ("Ann Lee", line)


@pytest.mark.parametrize("line", ["Pass [options] to the tool.", "Now press [Enter].", "[Enter] sends list[item]."])
def test_words_in_brackets_are_kept(tmp_path, line):
    assert read_lines(tmp_path, "[Ada Lovelace] Hello.", line) == [("Ada Lovelace", "Hello."), ("Ada Lovelace", line)]


@pytest.mark.parametrize(
    ("lines", "speakers"),
    [
        (["What is it?", "CLASS: Minus 9.8. LEWIN: Minus 9.8, yes.", "So it is."], [None, "CLASS", "LEWIN", "LEWIN"]),
        (["ANN: Ready?", "( class stands ) BO ( groaning ): Oh... ANN: Good."], ["ANN", "ANN", "BO", "ANN"]),
        (["ANN: Ready?", "( class applauds ) BO ( groaning ): Oh... ANN: Good."], ["ANN", "BO", "ANN"]),
        (["Ann Lee: Hello.", "Ann Lee: Ready? Dr. Bo Chen: Yes."], ["Ann Lee", "Ann Lee", "Dr. Bo Chen"]),
        (["ANN: Hello.", "ANN: Here is the goal for NASA: Get there. NOTE: It is far."], ["ANN"] * 3),
        (["Ann Lee: Hello.", "Ann Lee: We chose. Postgres: It is free."], ["Ann Lee"] * 3),
        (["It has parts. CPU: the processor. RAM: the memory."], [None] * 3),
    ],
)
def test_a_label_within_a_cue_starts_a_turn_if_the_file_has_its_style(tmp_path, lines, speakers):
    assert [speaker for speaker, _ in read_lines(tmp_path, *lines)] == speakers


LONG_SPEECH = ["The ball falls faster and faster until it hits the floor of the hall."] * 15


@pytest.mark.parametrize(
    ("opening", "speaker"),
    [
        ([*LONG_SPEECH, "RICK: No!", "BOB: Okay."], None),
        (["LEWIN: Hello.", *LONG_SPEECH, "CLASS: Zero."], "LEWIN"),
        ([*LONG_SPEECH, "CLASS: Zero.", "LEWIN: Yeah!"], "LEWIN"),
        (["HOST: Hello.", *LONG_SPEECH, "GUEST: Thank you."], "GUEST"),
    ],
)
def test_an_interjection_does_not_take_the_floor(tmp_path, opening, speaker):
    found = read_lines(tmp_path, *opening, *LONG_SPEECH)
    assert found[len(opening) - 1] == tuple(opening[-1].split(": "))
    assert {name for name, _ in found[len(opening) :]} == {speaker}


def test_a_colon_in_speech_names_no_speaker(tmp_path):
    segment = read(tmp_path, SRT.replace("Keep", "Step two: keep").encode()).segments[1]
    assert (segment.speaker, segment.text[:9]) == (None, "Step two:")


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (SRT.replace("Friday", "Fríday").encode("cp1252"), "UTF-8"),
        (SRT.replace("00:00:05,000", "00:0x:05").encode(), "00:0x:05"),
        (SRT.replace("\n2\n", "\n").encode(), "00:00:05,000"),
        (b"WEBVTT\n", "no text"),
    ],
    ids=["encoding", "time", "number", "empty"],
)
def test_what_cannot_be_read_names_its_cause(tmp_path, content, cause):
    with pytest.raises(BadInput, match=cause):
        read(tmp_path, content)


@given(st.lists(st.tuples(st.integers(0, 9_000_000), st.integers(1, 9000)), min_size=1, max_size=4))
def test_times_survive_to_the_millisecond(tmp_path_factory, gaps):
    def stamp(ms):
        return f"{ms // 3_600_000:02}:{ms // 60_000 % 60:02}:{ms // 1000 % 60:02},{ms % 1000:03}"

    cues, now = [], 0
    for gap, length in gaps:
        cues.append((now + gap, now := now + gap + length))
    text = "".join(f"{n}\n{stamp(a)} --> {stamp(b)}\nThis is the cue {n}!\n\n" for n, (a, b) in enumerate(cues, 1))
    segments = read(tmp_path_factory.getbasetemp(), text.encode()).segments
    assert [(s.start, s.end) for s in segments] == [(a / 1000, b / 1000) for a, b in cues]


@pytest.mark.parametrize(
    ("line", "text"),
    [
        ("If a<b and c>d then stop.", "If a<b and c>d then stop."),
        ("For i<u or i>n we skip it.", "For i<u or i>n we skip it."),
        ('<c.red><lang en-GB><span class="x">We stop.</span></lang></c>', "We stop."),
        ("(upbeat music) Thank you all. (Applause)", "Thank you all."),
        ("Sit down ( class laughs ) over there.", "Sit down over there."),
        (
            "Streaming (like the music trade) grew, as f(noise) did.",
            "Streaming (like the music trade) grew, as f(noise) did.",
        ),
    ],
)
def test_brackets_go_only_if_they_are_markup_or_sounds(tmp_path, line, text):
    assert read_lines(tmp_path, line) == [(None, text)]
