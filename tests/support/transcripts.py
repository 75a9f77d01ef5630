"""Made-up transcripts and frames, as input for the agents."""

from domain.report import Frame, Segment

BREAD = [
    "Sourdough bread rises because wild yeast ferments the flour.",
    "A sourdough starter needs fresh flour and water every morning.",
    "Kneading the dough builds gluten, which traps the gas from the yeast.",
    "The dough should double in size before the loaf is shaped.",
    "Steam in the oven gives the loaf a crisp crust.",
    "Fresh bread keeps best in a paper bag.",
]
PLANETS = [
    "Jupiter is the largest planet that orbits the sun.",
    "A small telescope shows four moons around Jupiter.",
    "Saturn has bright rings of ice that orbit the planet.",
    "The outer planets take decades to orbit the sun.",
    "Neptune was found by calculation before any telescope saw the planet.",
    "Space probes have photographed the moons of every outer planet.",
]
TAXES = [
    "Income tax is charged on wages above a personal allowance.",
    "Employers deduct the tax from wages every month.",
    "Freelancers file a tax return and pay the bill themselves.",
    "Business expenses lower the income on which tax is due.",
    "A late tax return costs a penalty and interest.",
    "Pension payments reduce taxable income as well.",
]


def make_segments(*texts, start=0, each=5, confidence=None):
    """Return consecutive segments of `each` seconds. A text may be a pair of a speaker and their words."""
    pairs = [text if isinstance(text, tuple) else (None, text) for text in texts]
    return [
        Segment(id=f"s{at}", start=at, end=at + each, text=text, speaker=speaker, confidence=confidence)
        for at, (speaker, text) in zip(range(start, 10**6, each), pairs, strict=False)
    ]


def make_frame(title, *lines, start=0, end=30, kind="slide", **rest):
    """Return a frame with this title and these lines of text."""
    text = "\n".join(filter(None, [title, *lines]))
    return Frame(id=f"f{start}", start=start, end=end, time=end, kind=kind, title=title, text=text, image="", **rest)


def write_three_subjects(path, with_speakers=False):
    """Write captions of 2:59, with a minute on each of three subjects, and return their path."""
    cues = []
    for index, text in enumerate([*BREAD, *PLANETS, *TAXES]):
        minute, tens = divmod(index, 6)
        voice = f"<v Voice {minute + 1}>" if with_speakers else ""
        cues.append(f"{minute:02}:{tens}0.000 --> {minute:02}:{tens}9.000\n{voice}{text}\n")
    path.write_text("\n".join(["WEBVTT\n", *cues]))
    return path
