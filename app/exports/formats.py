"""Which formats there are. The command line imports this for its help, so a writer is imported at its first use."""

from collections.abc import Callable
from enum import StrEnum
from pkgutil import resolve_name
from typing import TYPE_CHECKING, NamedTuple

if TYPE_CHECKING:
    from domain.report import Report

Pictures = Callable[[str], bytes]
"""From a frame's id to its JPEG picture."""

_LONGEST_STEM_BYTES = 200  # File systems allow 255 for the whole name.


class Format(StrEnum):
    JSON = "json"
    MD = "md"
    ZIP = "zip"
    HTML = "html"
    PDF = "pdf"
    VTT = "vtt"
    SRT = "srt"
    CHAPTERS = "chapters"
    YOUTUBE = "youtube"


class Form(NamedTuple):
    ending: str
    media_type: str
    writer: str

    @property
    def is_text(self) -> bool:
        return self.media_type.startswith("text/") or self.ending == ".json"

    def write(self, report: "Report", pictures: Pictures) -> bytes:
        content: str | bytes = resolve_name(f"app.exports.{self.writer}")(report, pictures)
        return content.encode() if isinstance(content, str) else content

    def file_name(self, recording: str) -> str:
        """Valid on any system, and not hidden."""
        stem = (recording.rpartition(".")[0] or recording).translate(dict.fromkeys(b'<>:"/\\|?*', "_"))
        stem = stem.encode()[:_LONGEST_STEM_BYTES].decode(errors="ignore").strip(". ").lstrip("-")
        return (stem or "report") + self.ending


FORMS = {
    Format.JSON: Form(".json", "application/json", "schema:document"),
    Format.MD: Form(".md", "text/markdown", "markdown:single_file"),
    Format.ZIP: Form(".zip", "application/zip", "markdown:with_picture_files"),
    Format.HTML: Form(".html", "text/html", "page:single_file"),
    Format.PDF: Form(".pdf", "application/pdf", "slides:pdf"),
    Format.VTT: Form(".vtt", "text/vtt", "captions:vtt"),
    Format.SRT: Form(".srt", "text/plain", "captions:srt"),
    Format.CHAPTERS: Form(".chapters.vtt", "text/vtt", "chapters:vtt"),
    Format.YOUTUBE: Form(".youtube.txt", "text/plain", "chapters:youtube"),
}


def format_of(file_name: str) -> Format | None:
    """By the longest ending that fits."""
    fitting = [name for name, form in FORMS.items() if file_name.lower().endswith(form.ending)]
    return max(fitting, key=lambda name: len(FORMS[name].ending), default=None)
