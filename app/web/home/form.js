// Choosing recordings and their options.
import { request } from "../api.js";
import { field, fill, h } from "../dom.js";
import { optionFields } from "../options.js";
import { pairCaptions } from "./pairing.js";
import { send } from "./uploads.js";

function optionsForm() {
  const captions = h("input", { type: "file", name: "captions", accept: ".vtt,.srt" });
  const hint = "For one video. With several, drop NAME.vtt beside each.";
  return h("form.options", { onsubmit: (event) => event.preventDefault() }, field("Captions", captions, hint), optionFields());
}

export function uploadForm(signal) {
  const options = optionsForm();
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
