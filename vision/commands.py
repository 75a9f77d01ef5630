"""The commands typed at a terminal, from every view of it, also those that become no frame."""

import re
from collections.abc import Iterator, Sequence

from domain.report import Command
from vision.lines import Line, as_one, rows
from vision.views import View

_PROMPT = re.compile(
    r"""(?:\([\w.-]+\)\s*)?(?:
        \[?[\w.-]+@[\w.-]+[:\s][^$#%]{0,80}?[$#%]   # user@host:~$   [user@host dir]#   user@host ~ %
      | [\w.-]+:\S{0,60}\s[\w.-]+\$                 # host:dir user$
      | (?:PS\s*)?[A-Z]:\\[^>]{0,120}>              # PS C:\>
      | (?:ba|z)?sh-[\d.]+[$#]
      | (?:~[\w/.-]*\s?)?\$(?=\s+[a-z./]|\s*$)      # a bare $, but not a price
      | >>>(?=\s) | ❯
    )\s*""",
    re.VERBOSE,
)
_LS = re.compile(r"^[I1]s\b")  # Many faces draw l, I and 1 alike.


def prompt_in(text: str) -> re.Match[str] | None:
    return _PROMPT.match(text)


def find_commands(views: Sequence[View]) -> list[Command]:
    """Each command once, at the first time that it stands whole on screen."""
    found: dict[str, Command] = {}
    screens = [list(_typed(view)) for view in views]
    for index, (view, typed) in enumerate(zip(views, screens, strict=True)):
        following = screens[index + 1] if index + 1 < len(views) else []
        for line, text, is_last in typed:
            if text and not (is_last and _typed_on(line, text, typed, following)):
                found.setdefault(text.replace(" ", ""), Command(time=view.time, text=text))
    return list(found.values())


def _typed(view: View) -> Iterator[tuple[Line, str, bool]]:
    """Each row with a prompt, what follows the prompt, and whether nothing has been printed below it."""
    lines = [as_one(row) for row in rows(view.lines)]
    for line in lines:
        if prompt := prompt_in(line.text):
            below = any(0 < other.middle - line.middle < 2.5 * line.height for other in lines)
            yield line, _LS.sub("ls", line.text[prompt.end() :]).rstrip(" _|█▌"), not below


def _typed_on(
    line: Line, text: str, screen: Sequence[tuple[Line, str, bool]], following: Sequence[tuple[Line, str, bool]]
) -> bool:
    """Whether the next view shows that this was not yet the command: it was completed or corrected."""
    earlier = [other for _, other, _ in screen[:-1]]
    same_screen = [other for _, other, _ in following[: len(earlier)]] == earlier
    for later, other, _ in following:
        in_place = same_screen and abs(later.middle - line.middle) < line.height / 2
        if in_place and other and other != text and (earlier or other[:1] == text[:1]):
            return True
        if other != text and other.startswith(text) and other not in earlier and not in_place:
            return other[len(text)] != " " or text.endswith("-")
    return False
