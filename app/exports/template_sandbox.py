"""The program that renders one user's template, in a process of its own. It imports nothing of Showtell.

Jinja's sandbox keeps a template away from Python's internals, but not from `9 ** 9 ** 9` or `"a" * 10 ** 12`. So the
operating system limits this process's time and memory. It reads a request as JSON from standard input, and prints
either `{"text"}` or `{"code", "message"}`.
"""

import json
import resource
import sys
import traceback
from contextlib import suppress
from typing import Any, NoReturn

import jinja2
from jinja2.sandbox import SandboxedEnvironment

_TEMPLATE_FILE_NAME = "<template>"  # Jinja gives this name to a template's frames in a traceback.
_MAX_MESSAGE_LENGTH = 400  # In characters. An error's message may quote a value of any size.


class _Undefined(jinja2.StrictUndefined):
    """Makes an unknown name an error that lists the names which the object has."""

    @property
    def _undefined_message(self) -> str:
        if isinstance(self._undefined_obj, dict) and not self._undefined_hint:
            return f"there is no field {self._undefined_name!r}, only {', '.join(map(str, self._undefined_obj))}"
        return super()._undefined_message


def _refuse_other_file(name: str) -> NoReturn:
    raise jinja2.TemplateRuntimeError("a template cannot include, import or extend another file")


def _limit_resources(cpu_seconds: int, memory_bytes: int) -> None:
    resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
    resource.setrlimit(resource.RLIMIT_CPU, (cpu_seconds, cpu_seconds))
    with suppress(ValueError):  # macOS refuses this limit.
        resource.setrlimit(resource.RLIMIT_AS, (memory_bytes, memory_bytes))


def _render(request: dict[str, Any]) -> dict[str, str]:
    environment = SandboxedEnvironment(
        loader=jinja2.FunctionLoader(_refuse_other_file),
        autoescape=request["is_html"],
        undefined=_Undefined,
        trim_blocks=True,
        lstrip_blocks=True,
        keep_trailing_newline=True,
    )
    max_bytes = request["max_output_bytes"]
    output = bytearray()
    for piece in environment.from_string(request["template"]).generate(request["variables"]):
        output += piece.encode(errors="replace")
        if len(output) > max_bytes:
            return {"code": "template_limit", "message": f"The template writes more than {max_bytes:,} bytes."}
    return {"text": output.decode()}


def _describe(error: Exception) -> dict[str, str]:
    """Return the error's code, and a message with the template's line where that is known."""
    if isinstance(error, jinja2.TemplateSyntaxError):
        line: int | None = error.lineno
    else:
        frames = traceback.extract_tb(error.__traceback__)
        line = next((frame.lineno for frame in reversed(frames) if frame.filename == _TEMPLATE_FILE_NAME), None)
    place = f"Line {line} of the template" if line else "The template"
    if isinstance(error, MemoryError):
        return {"code": "template_limit", "message": f"{place} needs too much memory."}
    if isinstance(error, RecursionError):
        return {"code": "template_limit", "message": f"{place} is nested too deeply."}
    cause = (error.message or "") if isinstance(error, jinja2.TemplateError) else str(error)
    return {"code": "invalid_template", "message": f"{place}: {cause[:_MAX_MESSAGE_LENGTH].rstrip('.')}."}


def main() -> None:
    request = json.load(sys.stdin)
    _limit_resources(request["cpu_seconds"], request["memory_bytes"])
    try:
        answer = _render(request)
    except Exception as error:
        answer = _describe(error)
    json.dump(answer, sys.stdout)


if __name__ == "__main__":
    main()
