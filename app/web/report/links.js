// Links to a moment. Each is a real address: #/jobs/ID?t=SECONDS&cite=f4,s12&tab=Slides.
import { withQuery } from "../api.js";
import { h } from "../dom.js";
import { formatTime } from "../times.js";

export class Links {
  tab = "Notes"; // An address without a tab opens this one.

  constructor(report) {
    this.base = `#/jobs/${report.job_id}`;
    this.frames = new Map(report.frames.map((frame) => [frame.id, frame]));
    this.segments = new Map(report.transcript.map((segment) => [segment.id, segment]));
  }

  /** Returns links that open on another tab. */
  on(tab) {
    return Object.assign(Object.create(this), { tab });
  }

  address(time, evidence = []) {
    const cite = evidence.length ? `&cite=${evidence.join(",")}` : "";
    return `${this.base}?t=${time}${cite}${this.tab === "Notes" ? "" : `&tab=${this.tab}`}`;
  }

  tabAddress() {
    return this.tab === "Notes" ? this.base : `${this.base}?tab=${this.tab}`;
  }

  time(time, evidence) {
    return h("a.time", { href: this.address(time, evidence) }, formatTime(time));
  }

  /** A whole passage as a link, which ends with its time. */
  passage(time, evidence, ...text) {
    return h("a.passage", { href: this.address(time, evidence) }, text, " ", h("span.time", {}, formatTime(time)));
  }

  framesIn(evidence) {
    return evidence.map((id) => this.frames.get(id)).filter(Boolean);
  }

  segmentsIn(evidence) {
    return evidence.map((id) => this.segments.get(id)).filter(Boolean);
  }
}

export function picture(frame, width) {
  const alt = `The screen at ${formatTime(frame.time)}${frame.title ? `: ${frame.title}` : ""}`;
  return h("img.frame", { loading: "lazy", src: withQuery(frame.image, { width }), alt });
}
