"""The blocks that a document is made of. Markdown, Word and PDF each know how to write them.

Every text in a block is plain text, which the writer of a format must keep from being read as markup.
"""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Literal

from app.exports.layout import NoteList
from domain.report import Frame
from domain.spans import format_time


@dataclass(frozen=True)
class Heading:
    level: int
    """The document's title has level 1."""
    text: str


@dataclass(frozen=True)
class Paragraph:
    text: str
    label: str = ""
    """The label is written in bold before the text."""
    style: Literal["body", "metadata", "warning"] = "body"


@dataclass(frozen=True)
class Grid:
    """A table whose rows are all equally long. The first row is its header."""

    rows: list[list[str]]

    @classmethod
    def padded(cls, header: list[str], rows: Iterable[list[str]]) -> "Grid":
        """Return a table in which short rows are filled up with empty cells."""
        all_rows = [header, *rows]
        columns = max(1, *map(len, all_rows))
        return cls([row + [""] * (columns - len(row)) for row in all_rows])

    @property
    def column_shares(self) -> list[float]:
        """Each column's share of the width. It grows with the square root of its longest text, so none is crushed."""
        weights = [max(1, *map(len, column)) ** 0.5 for column in zip(*self.rows, strict=True)]
        return [weight / sum(weights) for weight in weights]


@dataclass(frozen=True)
class Picture:
    frame: Frame

    @property
    def description(self) -> str:
        return self.frame.title.strip() or f"The picture at {format_time(self.frame.time)}"


@dataclass(frozen=True)
class Code:
    lines: list[str]


Block = Heading | Paragraph | NoteList | Grid | Picture | Code


@dataclass(frozen=True)
class Document:
    title: str
    language: str | None
    blocks: list[Block]

    @property
    def frame_ids(self) -> list[str]:
        """The ids of the pictured frames, each once."""
        return list(dict.fromkeys(block.frame.id for block in self.blocks if isinstance(block, Picture)))
