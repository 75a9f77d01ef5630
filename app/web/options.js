// The options of an analysis, as the fields of a form.
import { field, h } from "./dom.js";

const KINDS = { "": "Judge it from the recording", lecture: "Lecture", meeting: "Meeting", how_to: "How-to", interview: "Interview", other: "Other" };
const MODES = { "": "As the server is set", full: "Full: written notes", quick: "Quick: selected sentences" };
const SUGGESTED = "ar cs da de el en es fi fr he hi hu id it ja ko nl no pl pt ro ru sv th tr uk vi zh".split(" ");

export function optionFields() {
  const names = new Intl.DisplayNames("en", { type: "language" });
  const text = (name, example, more) => h("input", { type: "text", name, placeholder: `e.g. ${example}`, autocomplete: "off", ...more });
  const choice = (name, labels) => h("select", { name }, Object.entries(labels).map(([value, label]) => h("option", { value }, label)));
  return [
    field("Spoken language", text("language", "en", { list: "languages" }), "A code. Empty, it is judged from the speech."),
    field("Vocabulary", text("vocabulary", "PgBouncer, WAL"), "Names and jargon, with commas between them."),
    field("Speakers", text("speakers", "4", { type: "number", min: 1, max: 30 }), "How many. Empty, the full mode counts them."),
    field("Kind", choice("kind", KINDS), "Decides what the notes look for."),
    field("Mode", choice("mode", MODES), "Written notes read better, and take minutes longer."),
    field("Focus", text("focus", "temperatures and timings", { maxlength: 300 }), "Needs the full mode."),
    field("Language of the notes", text("output_language", "de", { list: "languages" }), "Needs the full mode."),
    field("From", text("start", "1:05"), "To analyse only a part. Empty, from the beginning."),
    field("Until", text("end", "1:02:05"), "Empty, to the end."),
    h("datalist", { id: "languages" }, SUGGESTED.map((code) => h("option", { value: code }, names.of(code)))),
  ];
}
