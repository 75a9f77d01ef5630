"""One writer for each export format, all with the same signature.

Each imports its module when it is called, so that `showtell --help` does not wait for the libraries.
"""

from __future__ import annotations

from typing import TYPE_CHECKING, Protocol

if TYPE_CHECKING:
    from app.exports.pictures import PictureLoader
    from domain.report import Report


class ExportWriter(Protocol):
    def __call__(self, report: Report, load_picture: PictureLoader) -> str | bytes:
        """Return the content of the exported file."""


def write_json(report: Report, load_picture: PictureLoader) -> str:
    return report.model_dump_json()


def write_markdown(report: Report, load_picture: PictureLoader) -> str:
    from app.exports.markdown import render_markdown
    from app.exports.notes import build_notes

    return render_markdown(build_notes(report), load_picture)


def write_markdown_zip(report: Report, load_picture: PictureLoader) -> bytes:
    from app.exports.markdown import render_markdown_zip
    from app.exports.notes import build_notes

    return render_markdown_zip(build_notes(report), load_picture)


def write_notes_docx(report: Report, load_picture: PictureLoader) -> bytes:
    from app.exports.notes import build_notes
    from app.exports.word import render_docx

    return render_docx(build_notes(report), load_picture)


def write_notes_pdf(report: Report, load_picture: PictureLoader) -> bytes:
    from app.exports.notes import build_notes
    from app.exports.notes_pdf import render_pdf

    return render_pdf(build_notes(report), load_picture)


def write_minutes(report: Report, load_picture: PictureLoader) -> str:
    from app.exports.markdown import render_markdown
    from app.exports.minutes import build_minutes

    return render_markdown(build_minutes(report, with_pictures=False), load_picture)


def write_minutes_docx(report: Report, load_picture: PictureLoader) -> bytes:
    from app.exports.minutes import build_minutes
    from app.exports.word import render_docx

    return render_docx(build_minutes(report, with_pictures=True), load_picture)


def write_html(report: Report, load_picture: PictureLoader) -> str:
    from app.exports.html import render_html

    return render_html(report, load_picture)


def write_slides_pdf(report: Report, load_picture: PictureLoader) -> bytes:
    from app.exports.slides_pdf import render_slides_pdf

    return render_slides_pdf(report, load_picture)


def write_vtt_captions(report: Report, load_picture: PictureLoader) -> str:
    from app.exports.captions import render_vtt_captions

    return render_vtt_captions(report)


def write_srt_captions(report: Report, load_picture: PictureLoader) -> str:
    from app.exports.captions import render_srt_captions

    return render_srt_captions(report)


def write_vtt_chapters(report: Report, load_picture: PictureLoader) -> str:
    from app.exports.chapters import render_vtt_chapters

    return render_vtt_chapters(report)


def write_youtube_chapters(report: Report, load_picture: PictureLoader) -> str:
    from app.exports.chapters import render_youtube_chapters

    return render_youtube_chapters(report)
