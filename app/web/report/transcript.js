// The transcript, which follows playback and can be searched.
import { fill, h } from "../dom.js";
import { indexAt } from "../times.js";
import { showsSpeakers } from "./speakers.js";

const MAX_HIGHLIGHTED = 300; // After this many sentences, a hit is listed but its words are not highlighted.
const TYPING_PAUSE_MS = 120;

/** Removes case and accents but keeps the length, so that an index in the result is an index in the text. */
function foldText(text) {
  return text.replace(/[A-Z\u00c0-\u04ff\u1e00-\u1fff’]/g, (c) => (c === "’" ? "'" : c.normalize("NFD")[0].toLowerCase()[0]));
}

function highlight(text, plain, query) {
  const parts = [];
  let from = 0;
  for (let at = plain.indexOf(query); at >= 0; at = plain.indexOf(query, from)) {
    parts.push(text.slice(from, at), h("mark", {}, text.slice(at, (from = at + query.length))));
  }
  return [...parts, text.slice(from)];
}

export function transcriptPanel(report, links, player) {
  const segments = report.transcript;
  if (!segments.length) return h("p.faint", {}, "No speech was heard. What was shown is under Slides.");
  const rows = segments.map(({ id, start, speaker, text }, index) => {
    const name = showsSpeakers(report) && speaker && h(speaker === segments[index - 1]?.speaker ? "strong.same" : "strong", {}, `${speaker}: `);
    const words = h("span", {}, text);
    const element = h("p", {}, links.time(start, [id]), h("span", { dir: "auto" }, name, words));
    return { element, words, text, plain: foldText(text), voice: foldText(speaker ?? "") };
  });
  const chapters = Map.groupBy(rows, (_, index) => report.topics[Math.max(indexAt(report.topics, segments[index].start), 0)]);
  const sections = [...chapters].map(([{ title }, own]) => [h("h2", { dir: "auto" }, title), own.map((row) => row.element)]);
  const list = h("div.sentences", { lang: report.video.language, onclick: playSentence }, sections);
  const search = h("input", { type: "search", placeholder: "Search the transcript", "aria-label": "Search the transcript" });
  const following = h("input", { type: "checkbox", checked: true, onchange: reveal });
  const count = h("p.small.faint", { role: "status" });
  let [current, typing] = [null, null];
  let expectedScrollTop = 0; // If the list is scrolled anywhere else, the reader has moved it.

  function playSentence(event) {
    if (!event.target.closest("a") && getSelection().isCollapsed) event.target.closest("p")?.firstChild.click();
  }

  function reveal() {
    if (!following.checked || !current || search.value.trim() || !list.offsetParent) return;
    const top = current.offsetTop - list.scrollTop;
    if (top < 0 || top + current.offsetHeight > 0.6 * list.clientHeight) list.scrollTop = current.offsetTop - 0.2 * list.clientHeight;
    expectedScrollTop = list.scrollTop;
  }

  function follow() {
    const now = rows[indexAt(segments, player.time)]?.element;
    if (now === current) return;
    if (current) current.ariaCurrent = null;
    if ((current = now)) current.ariaCurrent = "true";
    reveal();
  }

  function filter() {
    const query = foldText(search.value.trim().normalize());
    let hits = 0;
    for (const row of rows) {
      const hit = row.plain.includes(query) || row.voice.includes(query);
      row.element.hidden = !hit;
      if (hit && query && ++hits <= MAX_HIGHLIGHTED) fill(row.words, highlight(row.text, row.plain, query));
      else if (row.words.firstElementChild) fill(row.words, row.text);
    }
    list.classList.toggle("filtered", Boolean(query));
    fill(count, query && (hits ? `Found in ${hits} of ${rows.length} sentences` : "Not found. Try a shorter word: names may be misspelled."));
    list.scrollTop = expectedScrollTop = 0;
    reveal();
  }

  search.addEventListener("input", () => {
    clearTimeout(typing);
    typing = setTimeout(filter, TYPING_PAUSE_MS);
  });
  list.addEventListener("scroll", () => {
    if (list.offsetParent && !search.value && Math.abs(list.scrollTop - expectedScrollTop) > 2) following.checked = false;
  });
  player.addEventListener("time", follow);
  follow();
  return h("div.transcript", { onshown: reveal }, h("div.row", {}, search, h("label.small", {}, following, " Follow playback")), count, list);
}
