// The transcript, which follows playback and can be searched.
import { fill, h } from "../dom.js";
import { editButton } from "../edit/button.js";
import { formatTime, indexAt } from "../times.js";
import { showsSpeakers } from "./speakers.js";

const MAX_HIGHLIGHTED = 300; // After this many sentences, a hit is listed but its words are not highlighted.
const TYPING_PAUSE_MS = 120;
const READING_LINE = 0.2; // A sentence is scrolled to this share of the list's height.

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

function sentenceRows(report, links) {
  return report.transcript.map(({ id, start, speaker, text }, index) => {
    const same = speaker === report.transcript[index - 1]?.speaker;
    const name = showsSpeakers(report) && speaker && h(same ? "strong.same" : "strong", {}, `${speaker}: `);
    const words = h("span", {}, text);
    const edit = editButton("sentence", id, `Edit the sentence at ${formatTime(start)}`);
    const element = h("p", {}, links.time(start, [id]), h("span", { dir: "auto" }, name, words), edit);
    return { element, words, start, text, plain: foldText(text), voice: foldText(speaker ?? "") };
  });
}

export function transcriptPanel(player) {
  const list = h("div.sentences", { onclick: playSentence });
  const search = h("input", { type: "search", placeholder: "Search the transcript", "aria-label": "Search the transcript" });
  const following = h("input", { type: "checkbox", checked: true, onchange: reveal });
  const count = h("p.small.faint", { role: "status" });
  const controls = h("div.row", {}, search, h("label.small", {}, following, " Follow playback"));
  let [rows, query, current, typing] = [[], "", null, null];
  let expectedScrollTop = 0; // If the list is scrolled anywhere else, the reader has moved it.
  let returnTo = 0; // The time that the list shows when the search is cleared: the last hit chosen, or where it was.

  function playSentence(event) {
    const link = event.target.closest("a");
    if (link) returnTo = rows.find((row) => row.element.contains(link)).start;
    else if (!event.target.closest("button") && getSelection().isCollapsed) event.target.closest("p")?.firstElementChild?.click();
  }

  function scrollListTo(top) {
    list.scrollTop = top;
    expectedScrollTop = list.scrollTop;
  }

  const readingLine = () => READING_LINE * list.clientHeight;
  const rowBeingRead = () => rows.find(({ element }) => element.offsetTop + element.offsetHeight > list.scrollTop + readingLine());

  function reveal() {
    if (!following.checked || !current || query || !list.offsetParent) return;
    const top = current.offsetTop - list.scrollTop;
    if (top < 0 || top + current.offsetHeight > 0.6 * list.clientHeight) list.scrollTop = current.offsetTop - readingLine();
    expectedScrollTop = list.scrollTop;
  }

  function follow() {
    const now = rows[indexAt(rows, player.time)]?.element;
    if (now === current) return;
    if (current) current.ariaCurrent = null;
    if ((current = now)) current.ariaCurrent = "true";
    reveal();
  }

  function filter() {
    let hits = 0;
    for (const row of rows) {
      const hit = row.plain.includes(query) || row.voice.includes(query);
      row.element.hidden = !hit;
      if (hit && query && ++hits <= MAX_HIGHLIGHTED) fill(row.words, highlight(row.text, row.plain, query));
      else if (row.words.firstElementChild) fill(row.words, row.text);
    }
    list.classList.toggle("filtered", Boolean(query));
    fill(count, query && (hits ? `Found in ${hits} of ${rows.length} sentences` : "Not found. Try a shorter word: names may be misspelled."));
  }

  function applySearch() {
    const typed = foldText(search.value.trim().normalize());
    if (typed === query) return;
    if (!query) returnTo = rowBeingRead()?.start ?? 0;
    query = typed;
    filter();
    scrollListTo(query ? 0 : rows[Math.max(indexAt(rows, returnTo), 0)].element.offsetTop - readingLine());
    reveal();
  }

  /** Shows a report's sentences. The search and the place in the list stay as they are. */
  function update(report, links) {
    const anchor = list.offsetParent && rowBeingRead();
    const offset = anchor && anchor.element.offsetTop - list.scrollTop;
    rows = sentenceRows(report, links);
    const chapters = Map.groupBy(rows, ({ start }) => report.topics[Math.max(indexAt(report.topics, start), 0)]);
    const sections = [...chapters].map(([topic, own]) => [h("h2", { dir: "auto" }, topic.title), own.map((row) => row.element)]);
    fill(list, rows.length ? sections : h("div.faint", {}, "No speech was heard. What was shown is under Slides."));
    list.lang = (rows.length && report.video.language) || "en";
    controls.hidden = !rows.length;
    filter();
    const same = anchor && rows[indexAt(rows, anchor.start)];
    if (same) scrollListTo(same.element.offsetTop - offset);
    follow();
  }

  search.addEventListener("input", () => {
    clearTimeout(typing);
    typing = setTimeout(applySearch, TYPING_PAUSE_MS);
  });
  list.addEventListener("scroll", () => {
    if (list.offsetParent && !query && Math.abs(list.scrollTop - expectedScrollTop) > 2) following.checked = false;
  });
  player.addEventListener("time", follow);
  return { element: h("div.transcript", { onshown: reveal }, controls, count, list), update };
}
