// Choosing recordings and their options.
import { request } from "../api.js";
import { fill, h } from "../dom.js";
import { pairCaptions } from "./pairing.js";
import { send } from "./uploads.js";

const KINDS = { "": "Judge it from the recording", lecture: "Lecture", meeting: "Meeting", how_to: "How-to", interview: "Interview" };
const MODES = { "": "As the server is set", full: "Full: written notes", quick: "Quick: selected sentences" };
const SUGGESTED = "ar cs da de el en es fi fr he hi hu id it ja ko nl no pl pt ro ru sv th tr uk vi zh".split(" ");

function optionFields() {
  const names = new Intl.DisplayNames("en", { type: "language" });
  const field = (label, hint, control) => h("label", {}, h("span", {}, label), control, h("span.small.faint", {}, hint));
  const text = (name, example, more) => h("input", { type: "text", name, placeholder: `e.g. ${example}`, autocomplete: "off", ...more });
  const choice = (name, labels) => h("select", { name }, Object.entries(labels).map(([value, label]) => h("option", { value }, label)));
  return h(
    "form.options",
    { onsubmit: (event) => event.preventDefault() },
    field("Captions", "For one video. With several, drop NAME.vtt beside each.", h("input", { type: "file", name: "captions", accept: ".vtt,.srt" })),
    field("Spoken language", "A code. Empty, it is judged from the speech.", text("language", "en", { list: "languages" })),
    field("Vocabulary", "Names and jargon, with commas between them.", text("vocabulary", "PgBouncer, WAL")),
    field("Speakers", "How many. Empty, the full mode counts them.", text("speakers", "4", { type: "number", min: 1, max: 30 })),
    field("Kind", "Decides what the notes look for.", choice("kind", KINDS)),
    field("Mode", "Written notes read better, and take minutes longer.", choice("mode", MODES)),
    field("Focus", "Needs the full mode.", text("focus", "temperatures and timings", { maxlength: 300 })),
    field("Language of the notes", "Needs the full mode.", text("output_language", "de", { list: "languages" })),
    h("datalist", { id: "languages" }, SUGGESTED.map((code) => h("option", { value: code }, names.of(code)))),
  );
}

export function uploadForm(signal) {
  const options = optionFields();
  const problem = h("p.problem", { role: "alert" });

  function take(files) {
    const { captions, ...fields } = Object.fromEntries(new FormData(options));
    let recordings;
    try {
      recordings = pairCaptions(files, fields.language);
    } catch (error) {
      return fill(problem, error.message);
    }
    if (captions.name && recordings.length > 1) {
      return fill(problem, "The captions under Options are for one video. Choose one, or drop NAME.vtt beside each.");
    }
    fill(problem);
    for (const recording of recordings) send({ ...fields, ...recording, ...(captions.name ? { captions } : {}) });
    if (recordings.length) options.elements.captions.value = "";
  }

  async function trySample() {
    sample.disabled = true;
    try {
      const file = new File([await (await request("/v1/sample")).blob()], "pork-slow.mp4");
      const job = await send({ file });
      if (job && !signal.aborted) location.hash = `#/jobs/${job.id}`;
    } catch (error) {
      fill(problem, error.message);
    }
    sample.disabled = false;
  }

  const chooser = h("input", { type: "file", multiple: true, hidden: true, id: "recordings" });
  chooser.addEventListener("change", () => {
    take([...chooser.files]);
    chooser.value = "";
  });
  const sample = h("button", { onclick: trySample }, "Try the sample");
  const zone = h(
    "div.drop.stack",
    {},
    h("p", {}, "Drop videos, audio or captions here"),
    h("div.row", {}, h("button.primary", { onclick: () => chooser.click() }, "Choose files"), sample, chooser),
  );

  for (const type of ["dragover", "dragleave", "drop"]) {
    addEventListener(type, () => zone.classList.toggle("over", type === "dragover"), { signal });
  }
  const element = h("div.stack", {}, zone, h("details", {}, h("summary", {}, "Options for the next upload"), options), problem);
  return { element, take };
}
