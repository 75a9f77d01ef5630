// The evidence for a link: the cited frames and sentences, or for a plain time whatever was shown and said then.
import { copyButton, fill, h } from "../dom.js";
import { indexAt, formatTime, longestDuring } from "../times.js";
import { citedLines } from "./cited-lines.js";
import { picture } from "./links.js";
import { showsSpeakers } from "./speakers.js";

const SPOKEN_WITHIN_S = 5;
const LINE_MARGIN_PX = 12; // The room that is left under a cited line.

/** `address` returns the link to copy. `onDismiss` is told whether the panel had the focus when the reader closed it. */
export function evidencePanel(player, { address, onDismiss }) {
  const title = h("h2");
  const hint = h("p.small.faint", {}, "Choose a note or a time to play it and see what it rests on.");
  const pause = h("button.quiet", { onclick: () => player.toggle() });
  const closer = h("button.quiet", { onclick: dismiss, "aria-keyshortcuts": "Escape" }, "Close");
  const sources = h("div.sources", { tabindex: 0, role: "group", "aria-label": "Sources", "aria-live": "polite" });
  const bar = h("div.row", {}, title, hint, pause, copyButton("Copy link", address), closer);
  const element = h("section.evidence", { "aria-label": "Evidence" }, bar, sources);
  let [report, links, moment] = [null, null, null];

  function showControls() {
    element.classList.toggle("open", Boolean(moment));
    title.hidden = closer.hidden = sources.hidden = !moment;
    hint.hidden = Boolean(moment);
    pause.hidden = !moment || !player.canPlay;
    pause.textContent = player.playing ? "Pause" : "Play";
  }

  function close() {
    moment = null;
    fill(sources);
    showControls();
  }

  function dismiss() {
    if (!moment) return;
    const hadFocus = element.contains(document.activeElement);
    close();
    onDismiss(hadFocus);
  }

  function saidAt(time) {
    const index = indexAt(report.transcript, time);
    const near = report.transcript.slice(Math.max(index, 0), index + 2);
    const segment = near.find(({ start, end }) => end > time && start < time + SPOKEN_WITHIN_S);
    return segment ? [segment] : [];
  }

  /** The frame that the sentence heard from `time` on is about, which is the one on screen for most of it. */
  function shownDuring(segments, time) {
    const { start, end } = segments.find((segment) => segment.end > time) ?? { start: time, end: time };
    const frame = longestDuring(report.frames, Math.max(start, time), end);
    return frame ? [frame] : [];
  }

  function draw({ time, cited, claim }) {
    let [frames, segments] = [links.framesIn(cited), links.segmentsIn(cited)];
    const fromScreen = frames.length > 0;
    if (!fromScreen && !segments.length) segments = saidAt(time);
    if (!fromScreen) frames = shownDuring(segments, time);
    const conflicts = report.correlations.filter((c) => c.kind === "conflict" && c.evidence.every((id) => cited.includes(id)));

    const shown = frames.map((frame) =>
      h("a", { href: frame.image, target: "_blank", title: "Open the picture at full size" }, picture(frame, 640)),
    );
    const said = segments.map(({ id, start, speaker, text }) =>
      h("p", { dir: "auto" }, links.time(start, [id]), " ", showsSpeakers(report) && speaker && h("strong", {}, `${speaker}: `), text),
    );
    const read = fromScreen && !conflicts.length && frames.map((frame) => screenText(frame, citedLines(report, frame, cited, claim)));
    const words = [
      conflicts.map(({ shown: line }) => [h("h3.problem", {}, "Shown"), h("p", { dir: "auto" }, line)]),
      said.length > 0 && [h(conflicts.length ? "h3.problem" : "h3", {}, "Said"), said],
      read,
    ];
    fill(title, `At ${formatTime(time)}`);
    fill(
      sources,
      shown.length > 0 && h("div.pictures.stack", {}, shown),
      h("div", {}, words, !said.length && !fromScreen && h("p.faint", {}, "Nothing is said here.")),
    );
  }

  /** Scrolls no further than the closest line needs, so that as much as possible of what was said stays in view. */
  function revealCitedLine() {
    sources.scrollTop = 0;
    const line = sources.querySelector("mark.closest")?.getBoundingClientRect();
    const box = sources.getBoundingClientRect();
    if (line) sources.scrollTop = Math.min(line.bottom + LINE_MARGIN_PX - box.bottom, line.top - box.top);
  }

  function show(time, cited, claim) {
    moment = { time, cited, claim };
    draw(moment);
    showControls();
    revealCitedLine();
  }

  function update(newer, newerLinks) {
    [report, links] = [newer, newerLinks];
    if (moment) draw(moment);
  }

  player.addEventListener("state", showControls);
  close();
  return { element, show, update, close, dismiss, focus: () => (pause.hidden ? sources : pause).focus({ preventScroll: true }) };
}

function screenText(frame, cited) {
  const marked = (line) => (cited.includes(line) ? h(line === cited[0] ? "mark.closest" : "mark", {}, line) : line);
  const lines = frame.text.split("\n").map((line) => h("span", { dir: "auto" }, marked(line)));
  return frame.text && [h("h3", {}, "On screen"), h(frame.kind === "code" ? "code.lines" : "p.lines", {}, lines)];
}
