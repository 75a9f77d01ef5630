// Chapters, key moments, conflicts and gaps along the recording's length.
import { fill, h } from "../dom.js";
import { gaps, indexAt, formatTime } from "../times.js";

const MAX_MOMENTS = 16;
const MIN_MARK_SPACING = 0.03; // As a fraction of the duration. Closer marks would overlap.

function spreadOut(moments, duration) {
  const kept = [];
  for (const moment of moments.toSorted((a, b) => b.importance - a.importance)) {
    const apart = kept.every((other) => Math.abs(other.time - moment.time) >= MIN_MARK_SPACING * duration);
    if (apart && kept.length < MAX_MOMENTS) kept.push(moment);
  }
  return kept.sort((a, b) => a.time - b.time);
}

/** Returns the topics without those that only fill the time before and after the analysed part. */
export const analysedTopics = ({ topics }) => topics.filter(({ id }) => id !== "before" && id !== "after");

/** Finds the analysed part's spans that were not heard or not seen. Where nothing was covered, the report has a warning already. */
export function gapsIn(report) {
  const topics = analysedTopics(report);
  const [from, until] = [topics[0]?.start ?? 0, topics.at(-1)?.end ?? report.video.duration];
  return Object.entries(report.coverage).flatMap(([sense, spans]) =>
    spans.length ? gaps(spans, from, until).map(([start, end]) => ({ sense, start, end })) : [],
  );
}

export function timeline(player) {
  const element = h("div.timeline");
  let drawn = null;
  player.addEventListener("time", () => drawn?.follow());

  function update(report, links) {
    drawn = draw(report, links, player);
    fill(element, drawn.parts);
  }
  return { element, update };
}

function draw(report, links, player) {
  const { duration } = report.video;
  const share = (time) => `${(100 * time) / (duration || 1)}%`;

  function place(element, start, end) {
    element.style.left = share(start);
    if (end !== undefined) element.style.width = share(end - start);
    return element;
  }
  function mark(kind, label, evidence, start, end) {
    const title = `${formatTime(start)} ${label}`;
    return place(h(`a.${kind}`, { href: links.address(start, evidence), title, "aria-label": title }), start, end);
  }

  const analysed = analysedTopics(report);
  const kindOf = (topic) => (analysed.includes(topic) ? "chapter" : "chapter.skipped");
  const chapters = report.topics.map((topic) => mark(kindOf(topic), topic.title, [], topic.start, topic.end));
  const moments = spreadOut(report.key_moments, duration).map((m) => mark("moment", m.description, [m.frame], m.time));
  const conflicts = report.correlations
    .filter(({ kind }) => kind === "conflict")
    .map((conflict) => mark("conflict", `Conflict: ${conflict.shown}`, conflict.evidence, conflict.start));
  const holes = gapsIn(report).map(({ start, end }) => place(h("span.gap"), start, end));
  const [head, now] = [h("span.head"), h("bdi")];
  const key = (kind, label, marks) => marks.length > 0 && h("span.key", {}, h(`span.${kind}`), label);

  function follow() {
    const index = Math.max(indexAt(report.topics, player.time), 0);
    head.style.left = share(Math.min(player.time, duration));
    if (chapters[index].ariaCurrent) return;
    chapters.forEach((chapter, other) => (chapter.ariaCurrent = other === index ? "true" : null));
    now.textContent = report.topics[index].title;
  }
  follow();

  const legend = [key("moment", "Key moment", moments), key("conflict", "Conflict", conflicts), key("gap", "Gap", holes)];
  const marks = [chapters, conflicts, moments].flat();
  const track = h("div.track", { role: "toolbar", "aria-label": "Timeline" }, chapters, moments, conflicts, holes, head);
  return { follow, parts: [oneTabStop(track, marks), h("p.legend.small", {}, now, legend)] };
}

/** The arrow keys go from mark to mark, so that the timeline is a single tab stop. */
function oneTabStop(track, marks) {
  marks.sort((a, b) => Number.parseFloat(a.style.left) - Number.parseFloat(b.style.left));
  const settle = (current) => marks.forEach((mark) => (mark.tabIndex = mark === current ? 0 : -1));
  settle(marks[0]);
  track.addEventListener("focusin", (event) => settle(event.target));
  track.addEventListener("keydown", (event) => {
    const at = marks.indexOf(event.target);
    const next = { ArrowLeft: at - 1, ArrowRight: at + 1, Home: 0, End: marks.length - 1 }[event.key];
    if (next === undefined || event.altKey) return;
    event.preventDefault();
    marks[next]?.focus();
  });
  return track;
}
