// The evidence for a link: the cited frames and sentences, or for a plain time whatever was shown and said then.
import { copyButton, fill, h } from "../dom.js";
import { indexAt, formatTime, longestDuring } from "../times.js";
import { picture } from "./links.js";
import { showsSpeakers } from "./speakers.js";

const SPOKEN_WITHIN_S = 5;

export function evidencePanel(report, links) {
  const element = h("section.evidence", { "aria-label": "Evidence", "aria-live": "polite" });

  function close() {
    element.classList.remove("open");
    fill(element, h("p.small.faint", {}, "Choose a note or a time to play it and see what it rests on."));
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

  function show(time, cited) {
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
    const read = fromScreen && !conflicts.length && frames.map(screenText);
    const words = [
      conflicts.map(({ shown: line }) => [h("h3.problem", {}, "Shown"), h("p", { dir: "auto" }, line)]),
      said.length > 0 && [h(conflicts.length ? "h3.problem" : "h3", {}, "Said"), said],
      read,
    ];
    const address = new URL(links.address(time, cited), location).href;
    element.classList.add("open");
    fill(
      element,
      h("div.row", {}, h("h2", {}, `At ${formatTime(time)}`), copyButton("Copy link", () => address), h("button.quiet", { onclick: close }, "Close")),
      h(
        "div.sources",
        { tabindex: 0, role: "group", "aria-label": "Sources" },
        shown.length > 0 && h("div.stack", {}, shown),
        h("div", {}, words, !said.length && !fromScreen && h("p.faint", {}, "Nothing is said here.")),
      ),
    );
  }

  close();
  return { element, show, close };
}

function screenText(frame) {
  const lines = frame.text.split("\n").map((line) => h("span", { dir: "auto" }, line));
  return frame.text && [h("h3", {}, "On screen"), h(frame.kind === "code" ? "code.lines" : "p.lines", {}, lines)];
}
