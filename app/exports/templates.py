"""A report in the user's own Jinja template, rendered in a process of its own and within limits."""

import json
import os
import signal
import subprocess
import sys
import threading
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Literal

from app.exports.template_variables import build_variables
from domain.errors import BadInput, Busy, TooLarge
from domain.report import Report
from domain.text import one_line

TemplateFormat = Literal["md", "html", "txt"]
"""What a template writes, which decides how the recording's text is escaped."""

MEDIA_TYPES: dict[TemplateFormat, str] = {"md": "text/markdown", "html": "text/html", "txt": "text/plain"}
MAX_TEMPLATE_BYTES = 50_000

_SANDBOX = Path(__file__).with_name("template_sandbox.py")
_FORMATS_BY_ENDING: dict[str, TemplateFormat] = {".md": "md", ".markdown": "md", ".html": "html", ".htm": "html"}
_JINJA_ENDINGS = (".j2", ".jinja", ".jinja2")
_SLOTS = threading.BoundedSemaphore(4)  # This bounds the memory and the server's threads that templates can take.


@dataclass(frozen=True)
class TemplateLimits:
    cpu_seconds: int = 5
    wall_seconds: float = 30
    """This is well above the processor time, so that a busy machine does not fail a sound template."""
    memory_bytes: int = 512 * 2**20
    output_bytes: int = 5_000_000


_DEFAULT_LIMITS = TemplateLimits()


def render_template(
    report: Report, template: str, format: TemplateFormat, limits: TemplateLimits = _DEFAULT_LIMITS
) -> bytes:
    """Return the filled-in template as UTF-8. A fault in it raises BadInput, with its line where that is known."""
    _check_size(template.encode(errors="replace"))
    request = {
        "template": template,
        "variables": build_variables(report, as_markdown=format == "md"),
        "is_html": format == "html",
        "cpu_seconds": limits.cpu_seconds,
        "memory_bytes": limits.memory_bytes,
        "max_output_bytes": limits.output_bytes,
    }
    if not _SLOTS.acquire(blocking=False):
        raise Busy("too_many_templates", "Too many templates are being filled in. Try again shortly.")
    try:
        answer = _run_sandbox(request, limits)
    finally:
        _SLOTS.release()
    if "code" in answer:
        raise BadInput(answer["code"], one_line(answer["message"]))
    return answer["text"].encode()


def read_template(path: Path) -> str:
    """Return the text of a template file, without reading more of it than a template may have."""
    try:
        with path.open("rb") as file:
            content = file.read(MAX_TEMPLATE_BYTES + 1)
    except OSError as error:
        raise BadInput("file_unreadable", f"{one_line(str(path))} cannot be read: {error.strerror}.") from error
    _check_size(content)
    try:
        return content.decode("utf-8-sig")
    except UnicodeDecodeError:
        raise BadInput("invalid_template", "A template must be a text file in UTF-8.") from None


def template_ending(file_name: str) -> str:
    """Return the ending of the files that a template writes: .html for both minutes.html and minutes.html.j2."""
    path = Path(file_name.lower())
    return Path(path.stem).suffix if path.suffix in _JINJA_ENDINGS else path.suffix


def format_of_ending(ending: str) -> TemplateFormat:
    return _FORMATS_BY_ENDING.get(ending, "txt")


def _check_size(template: bytes) -> None:
    if len(template) > MAX_TEMPLATE_BYTES:
        raise TooLarge("template_too_large", f"A template may be at most {MAX_TEMPLATE_BYTES:,} bytes long.")


def _run_sandbox(request: dict[str, Any], limits: TemplateLimits) -> dict[str, str]:
    too_slow = BadInput("template_limit", f"The template takes too long. The limit is {limits.cpu_seconds} s.")
    # The process gets none of the settings and keys. Some builds of Python need this one variable to start.
    environment = {name: value for name, value in os.environ.items() if name == "LD_LIBRARY_PATH"}
    try:
        process = subprocess.run(
            [sys.executable, "-I", _SANDBOX],
            input=json.dumps(request).encode(),
            capture_output=True,
            env=environment,
            timeout=limits.wall_seconds,
        )
    except subprocess.TimeoutExpired:
        raise too_slow from None
    if process.returncode in (-signal.SIGKILL, -signal.SIGXCPU):
        raise too_slow
    if process.returncode < 0 or b"MemoryError" in process.stderr:
        raise BadInput("template_limit", "The template needs too much memory.")
    if process.returncode:
        raise RuntimeError(f"The template sandbox failed: {process.stderr.decode(errors='replace')}")
    answer: dict[str, str] = json.loads(process.stdout)
    return answer
