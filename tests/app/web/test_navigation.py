"""Finding one's way in a report: its address, the transcript's search, the keyboard and the evidence."""

import re

import pytest
from playwright.sync_api import expect

from domain.report import Insight
from tests.support.browser import eventually
from tests.support.transcripts import make_frame, make_segments


def evidence(page):
    return page.get_by_role("region", name="Evidence")


def test_a_copied_link_has_the_tab_and_the_time_of_the_player(page, open_marked_up_report):
    page.context.grant_permissions(["clipboard-read", "clipboard-write"])
    open_marked_up_report(transcript=make_segments("First.", "Second.", "Third.", each=4))
    page.get_by_role("tab", name="Transcript").click()
    expect(page).to_have_url(re.compile(r"\?tab=Transcript$"))
    first = page.get_by_role("tabpanel").get_by_role("link", name="0:00")
    expect(first).to_have_attribute("href", re.compile("&tab=Transcript$"))
    first.click()
    evidence(page).get_by_role("button", name="Pause").click()
    page.evaluate("document.querySelector('video').currentTime = 9")
    expect(page).to_have_url(re.compile(r"\?t=9&tab=Transcript$"))
    page.get_by_role("button", name="Copy link").click()
    copied = page.evaluate("navigator.clipboard.readText()")
    assert copied == page.url

    page.goto("/")
    page.goto(copied)
    expect(page.get_by_role("tabpanel", name="Transcript").locator("[aria-current]")).to_contain_text("Third.")
    eventually(page, "document.querySelector('video').currentTime === 9")


def test_clearing_a_search_leaves_the_transcript_at_the_chosen_hit_or_where_it_was(page, open_marked_up_report):
    open_marked_up_report(transcript=make_segments(*(f"Sentence number {n}." for n in range(200)), each=1))
    page.get_by_role("tab", name="Transcript").click()
    page.get_by_label("Follow playback").uncheck()
    for query, chooses in (("number 40.", True), ("number 150.", False)):
        page.get_by_role("searchbox").fill(query)
        expect(page.locator(".sentences p:visible")).to_have_count(1)
        if chooses:
            page.locator("mark").click()
        page.get_by_role("searchbox").fill("")
        expect(page.locator(".sentences p:visible")).to_have_count(200)
        expect(page.get_by_role("tabpanel").get_by_text("number 40.")).to_be_in_viewport()


def test_the_keyboard_goes_from_a_note_to_pause_and_the_evidence_and_back(page, open_marked_up_report):
    open_marked_up_report()
    note = page.get_by_role("link", name="Caution")
    note.press("Enter")
    expect(evidence(page).get_by_role("button", name="Pause")).to_be_focused()
    page.keyboard.press("Space")
    expect(page.locator("video")).to_have_js_property("paused", True)
    expect(evidence(page).get_by_role("button", name="Play")).to_be_focused()
    page.keyboard.press("Escape")
    expect(note).to_be_focused()
    expect(page.get_by_role("group", name="Sources")).to_be_hidden()
    page.keyboard.press("Space")
    expect(page.locator("video")).to_have_js_property("paused", False)

    note.press("Enter")
    evidence(page).get_by_role("button", name="Close").press("Enter")
    expect(note).to_be_focused()


@pytest.mark.parametrize("width", [1366, 360])
def test_the_evidence_fits_a_low_window_and_shows_the_cited_line(page, open_marked_up_report, width):
    page.set_viewport_size({"width": width, "height": 650})
    lines = [f"Shelf {number} holds the coal" for number in range(30)]
    lines[24] = "Rest the meat for 45 minutes"
    note = Insight(kind="fact", text="The meat should rest for 45 minutes.", topic="t1", time=1, evidence=["f0"])
    frames = [make_frame("Plan", *lines, start=0, end=70)]
    open_marked_up_report(frames=frames, insights=[note], correlations=[], key_moments=[], warnings=[])
    page.get_by_role("link", name=note.text).click()
    for _ in ("after the click", "from the address"):
        expect(evidence(page).locator("mark")).to_have_text([lines[24]])
        expect(evidence(page).locator("mark")).to_be_in_viewport(ratio=1)
        expect(evidence(page).get_by_role("img")).to_be_in_viewport(ratio=0.9)
        page.evaluate("scrollTo(0, 0)")
        expect(evidence(page)).to_be_in_viewport(ratio=0.99)
        page.reload()
