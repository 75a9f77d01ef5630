"""The user's own template, through the API and the command line."""

import pytest

from tests.support.processes import showtell

TEMPLATE = "<h1>{{ title }}</h1>\n{{ transcript[0].text }}\n"


@pytest.fixture(scope="module")
def job_id(server, captions):
    return server.finished(server.upload(captions, name="R&D.vtt"))["id"]


def test_the_api_and_the_command_line_give_the_same_file(server, job_id, tmp_path):
    answer = server.http.post(f"/v1/jobs/{job_id}/render", json={"template": TEMPLATE, "format": "html"})
    assert answer.text == "<h1>R&amp;D.vtt</h1>\nTwo tablespoons of muscovado go into the rub.\n"
    assert answer.headers["content-disposition"] == "attachment; filename*=utf-8''R%26D.html"
    (template := tmp_path / "page.html.j2").write_text(TEMPLATE)
    showtell(server.data, "export", job_id, "--template", template, "-o", f"{tmp_path}/new/")
    assert (tmp_path / "new/R&D.html").read_bytes() == answer.content


@pytest.mark.parametrize(
    ("template", "status", "code"),
    [
        ("\n{{ titel }}", 422, "invalid_template"),
        ("a" * 50_001, 413, "template_too_large"),
        ("a" * 300_000, 413, "body_too_large"),
    ],
    ids=["mistake", "large", "huge"],
)
def test_the_api_answers_a_bad_template_with_a_problem(server, job_id, template, status, code):
    answer = server.http.post(f"/v1/jobs/{job_id}/render", json={"template": template})
    assert (answer.status_code, answer.json()["code"]) == (status, code)


def test_the_command_line_names_the_line_and_never_replaces_the_template(server, job_id, tmp_path):
    (template := tmp_path / "minutes.md").write_text("\n{{ titel }}")
    result = showtell(server.data, "export", job_id, "--template", template)
    assert result.returncode == 2
    assert result.stderr == "showtell: Line 2 of the template: 'titel' is undefined. (invalid_template)\n"
    template.write_text(TEMPLATE)
    assert showtell(server.data, "export", job_id, "--template", template, "-o", template).returncode == 2
    assert template.read_text() == TEMPLATE


def test_text_is_not_written_under_the_name_of_a_word_file(server, job_id, tmp_path):
    (template := tmp_path / "minutes.md").write_text(TEMPLATE)
    result = showtell(server.data, "export", job_id, "--template", template, "-o", tmp_path / "minutes.docx")
    assert "A template writes text" in result.stderr
