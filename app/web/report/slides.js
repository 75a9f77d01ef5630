// Each slide or scene once, with every time at which it is shown.
import { h } from "../dom.js";
import { picture } from "./links.js";

export function slidesPanel(report, links) {
  if (!report.frames.length) return h("p.faint", {}, "This recording has no pictures. Its words are under Transcript.");
  const showings = Map.groupBy(report.frames, (frame) => frame.repeat_of ?? frame.id);
  const described = new Map(report.key_moments.filter((m) => m.described_from).map((m) => [m.frame, m.description]));
  const slides = [...showings.values()].map((all) => {
    const [frame] = all;
    return h(
      "li",
      {},
      h("a", { href: links.address(frame.start, [frame.id]) }, picture(frame, 480)),
      h("p.small", {}, all.map(({ id, start }) => [links.time(start, [id]), " "]), h("bdi", {}, frame.title)),
      described.has(frame.id) && h("p.small.faint", { dir: "auto" }, described.get(frame.id)),
    );
  });
  return h("ol.slides.bare", {}, slides);
}
