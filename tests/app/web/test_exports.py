import json

from playwright.sync_api import expect

from tests.support.browser import open_report, serious_violations


def change_stored_report(server, report, **changes):
    (server.data / "jobs" / report["job_id"] / "report.json").write_text(json.dumps(report | changes))


def download(page, control):
    with page.expect_download() as downloading:
        control.click()
    return downloading.value.suggested_filename, downloading.value.path().read_bytes()


def test_a_meeting_offers_minutes_and_the_notes_pdf_says_when_a_font_is_missing(page, server, captions):
    report = open_report(page, server, captions)
    change_stored_report(server, report, video=report["video"] | {"kind": "meeting"})
    page.reload()
    for link, format, name in [
        ("Minutes Word", "minutes-docx", "words.minutes.docx"),
        ("Notes PDF", "notes-pdf", "words.notes.pdf"),
    ]:
        page.get_by_text("Export", exact=True).click()
        expected = server.http.get(f"/v1/jobs/{report['job_id']}/report", params={"format": format}).content
        assert download(page, page.get_by_role("link", name=link)) == (name, expected)

    change_stored_report(server, report, summary="\U00050000" * 30)  # No font has this unassigned character.
    page.get_by_text("Export", exact=True).click()
    page.get_by_role("link", name="Notes PDF").click()
    expect(page.get_by_role("alert").filter(has_text="has no font")).to_be_visible()


def test_a_template_is_opened_corrected_previewed_downloaded_and_remembered(page, server, captions, tmp_path):
    def open_dialog():
        page.get_by_text("Export", exact=True).click()
        page.get_by_role("button", name="Your own template").click()

    open_report(page, server, captions)
    open_dialog()
    dialog = page.get_by_role("dialog")
    source, preview = dialog.get_by_role("textbox"), dialog.get_by_role("region", name="Preview")
    dialog.get_by_role("button", name="Preview").click()
    expect(preview).to_contain_text("# words.vtt")
    assert serious_violations(page) == []

    (tmp_path / "page.html.j2").write_text("<hr>\n<b>{{ titel }}</b>\n")
    dialog.get_by_label("Open a file").set_input_files(tmp_path / "page.html.j2")
    expect(dialog.get_by_role("combobox")).to_have_value("html")
    dialog.get_by_role("button", name="Download").click()
    expect(dialog.get_by_role("alert")).to_have_text("Line 2 of the template: 'titel' is undefined.")
    page.keyboard.type("<b>{{ title }}</b>")  # The faulty line is selected, so this replaces it.
    dialog.get_by_role("button", name="Preview").click()
    expect(preview).to_have_text("<hr>\n<b>words.vtt</b>\n")
    assert download(page, dialog.get_by_role("button", name="Download")) == ("words.html", b"<hr>\n<b>words.vtt</b>\n")

    page.keyboard.press("Escape")
    expect(page.get_by_text("Export", exact=True)).to_be_focused()
    page.reload()
    open_dialog()
    expect(source).to_have_value("<hr>\n<b>{{ title }}</b>\n")
