import html
import re
import sys
import threading
from pathlib import Path

import pytest
from markdown_it import MarkdownIt

from app.exports import templates
from app.exports.template_variables import build_variables
from app.exports.templates import TemplateLimits, read_template, render_template
from domain.errors import BadInput, Busy, TooLarge
from tests.support.reports import COMMAND, MARKUP, meeting_fields

ROOT = Path(__file__).parents[3]
DOCS = (ROOT / "docs/exports.md").read_text()
ENDLESS_LOOP = "{% for a in range(99999) %}{% for b in range(99999) %}{% endfor %}{% endfor %}"


def refusal(report, template, **limits):
    with pytest.raises(BadInput) as raised:
        render_template(report, template, "txt", TemplateLimits(**limits))
    return f"{raised.value.code}: {raised.value.message}"


def test_the_documented_example_works(report):
    example = re.search("```jinja\n(.*?)```", DOCS, re.S)[1]
    text = render_template(report.model_copy(update=meeting_fields()), example, "txt").decode()
    assert text == f"# {MARKUP}.mp4\n\nPresent: Host <i>, Guest\n\n- [ ] Buy coal. (Host <i>, Friday <i>)\n"


def test_the_docs_and_the_page_name_every_variable(report):
    variables = build_variables(report.model_copy(update=meeting_fields()), as_markdown=False)
    lists = [value for value in variables.values() if isinstance(value, list)]
    names = {*variables, *(field for items in lists for item in items if isinstance(item, dict) for field in item)}
    assert names <= set(re.findall(r"`(\w+)`", DOCS.partition("| Variable |")[2].partition("\n\n")[0]))
    dialog = (ROOT / "app/web/report/template-dialog.js").read_text()
    assert names <= set(re.findall(r"\w+", dialog.partition("const VARIABLES")[2].partition(";")[0]))


@pytest.mark.parametrize(("format", "template"), [("md", "**{{ summary }}**"), ("html", "<p><strong>{{ summary }}")])
def test_the_recordings_text_stays_text_and_the_templates_markup_works(report, format, template):
    summary = f"{{{{ 7 * 7 }}}} {MARKUP} end"
    text = render_template(report.model_copy(update={"summary": summary}), template, format).decode()
    page = MarkdownIt().render(text) if format == "md" else text
    assert re.findall(r"<(\w+)", page) == ["p", "strong"]
    assert summary in html.unescape(page)


def test_commands_are_a_code_block_in_markdown(report):
    (block,) = MarkdownIt().parse(render_template(report, "{{ notes[1].commands }}", "md").decode())
    assert (block.type, block.content) == ("fence", f"{COMMAND}\n")


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ("{% fro note in notes %}", "unknown tag 'fro'"),
        ("{{ titel }}", "'titel' is undefined"),
        ("{{ chapters[0].name }}", "no field 'name', only title, time, summary, notes"),
        ("{{ 1 / 0 }}", "division by zero"),
        ("{{ title.__class__.__mro__ }}", "unsafe"),
        ("{% include 'header.md' %}", "cannot include"),
    ],
)
def test_a_mistake_is_named_with_its_line(report, line, cause):
    message = refusal(report, f"One\n{{{{ title }}}}\n{line}\nFour")
    assert message.startswith("invalid_template: Line 3 of the template: ")
    assert cause in message


@pytest.mark.parametrize(
    ("template", "limit"),
    [
        (ENDLESS_LOOP, {"cpu_seconds": 1}),
        ("{{ 9 ** (9 ** 9) }}", {"cpu_seconds": 1}),
        (ENDLESS_LOOP, {"wall_seconds": 1}),
    ],
)
def test_a_slow_template_is_stopped(report, template, limit):
    assert refusal(report, template, **limit).startswith("template_limit: The template takes too long.")


@pytest.mark.skipif(sys.platform != "linux", reason="Only Linux limits a process's memory.")
def test_memory_is_limited_even_if_nothing_is_written(report):
    template = "{% set large = title[0] * 600000000 %}"
    assert refusal(report, template) == "template_limit: Line 1 of the template needs too much memory."


def test_endless_recursion_is_stopped(report):
    assert "nested too deeply" in refusal(report, "{% macro again() %}{{ again() }}{% endmacro %}{{ again() }}")


def test_the_output_is_limited_in_bytes(report):
    assert len(render_template(report, "{{ 'é' * 50 }}", "txt", TemplateLimits(output_bytes=100))) == 100
    assert refusal(report, "{{ 'é' * 50 }}.", output_bytes=100).endswith("writes more than 100 bytes.")


def test_a_template_is_limited_in_bytes_and_must_be_text(report, tmp_path):
    with pytest.raises(TooLarge):
        render_template(report, "é" * 25_001, "md")
    (tmp_path / "binary").write_bytes(b"PK\x03\x04\xff")
    with pytest.raises(BadInput, match="text file"):
        read_template(tmp_path / "binary")


def test_only_so_many_templates_run_at_once_and_a_failure_frees_its_place(report, monkeypatch):
    slots = threading.BoundedSemaphore(1)
    monkeypatch.setattr(templates, "_SLOTS", slots)
    refusal(report, "{{")
    assert slots.acquire(blocking=False)
    with pytest.raises(Busy):
        render_template(report, "", "md")
