// The speakers of a report, with how each got their name.

import { h } from "../dom.js";
import { editButton } from "../edit/button.js";
import { formatTime } from "../times.js";

const SOURCES = { introduction: "introduction", name_tag: "name tag" };

/** One voice throughout is not worth a label on every sentence, unless the captions label it. */
export function showsSpeakers({ participants }) {
  return participants.length !== 1 || participants[0].source === "captions";
}

export function participantList({ participants }, links) {
  if (participants.length < 2 && !participants[0]?.evidence.length) return null;
  const speakers = participants.map(({ name, seconds, source, evidence }, index) => {
    const [sentence] = links.segmentsIn(evidence);
    const origin = sentence && source in SOURCES && [", ", links.passage(sentence.start, evidence, `${SOURCES[source]} at`)];
    return [index > 0 && ", ", h("bdi", {}, name), ` (${formatTime(seconds)}`, origin, ")"];
  });
  return h("p.participants", {}, h("strong", {}, "Participants: "), speakers, editButton("speakers", "all", "Rename or merge speakers"));
}
