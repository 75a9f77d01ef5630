// The dialog that fills in the user's own fields from the recording.
import { jobRoute, postJson } from "../api.js";
import { copyButton, fill, h } from "../dom.js";
import { openDialog } from "../edit/dialog.js";
import { Links } from "./links.js";

const EXAMPLE = {
  type: "object",
  properties: {
    budget: { type: "number", description: "What is the budget?" },
    deadline: { type: "string" },
  },
};
let lastSchema = JSON.stringify(EXAMPLE, null, 2);

export function openFieldsDialog(parent, report) {
  const links = new Links(report);
  const source = h("textarea", { rows: 10, spellcheck: "false", dir: "ltr" }, lastSchema);
  const problem = h("p.problem", { role: "alert" });
  const result = h("div.stack", { role: "status" });
  const start = h("button.primary", { onclick: extract }, "Extract");
  const leaving = new AbortController();
  const dialog = openDialog(
    parent,
    "Extract your own fields",
    h("label", {}, "Fields, as a JSON Schema", source),
    problem,
    h("div.row", {}, start, h("button", { onclick: () => dialog.close() }, "Close")),
    result,
  );
  dialog.classList.add("template");
  dialog.addEventListener("close", () => leaving.abort());

  async function extract() {
    fill(problem);
    start.disabled = true;
    lastSchema = source.value;
    try {
      const schema = JSON.parse(source.value);
      fill(result, h("p.faint", {}, "Reading the recording. Each field can take half a minute."));
      show(await postJson(`${jobRoute(report.job_id)}/extract`, { schema }, leaving.signal));
    } catch (error) {
      fill(result);
      fill(problem, error.message);
    }
    start.disabled = false;
  }

  function show({ data, evidence, warnings }) {
    const rows = leaves(data).map(([path, value]) => {
      const pointer = path.map((name) => `/${name.replaceAll("~", "~0").replaceAll("/", "~1")}`).join("");
      const ids = evidence[pointer] ?? [];
      const first = links.segmentsIn(ids)[0] ?? links.framesIn(ids)[0];
      const text = value === null ? h("span.faint", {}, "Not said") : [value].flat().join("; ");
      return h("li", { dir: "auto" }, h("strong", {}, `${path.join(" / ")}: `), text, " ", first && links.time(first.start, ids));
    });
    const list = h("ul", { onclick: (event) => event.target.closest("a") && dialog.close() }, rows);
    const copy = copyButton("Copy as JSON", () => JSON.stringify({ data, evidence }, null, 2));
    fill(result, warnings.map(({ message }) => h("p.notice.small", {}, message)), list, copy);
  }
}

/** Returns each value that is not an object, with the names that lead to it. */
function leaves(value, path = []) {
  if (value === null || typeof value !== "object" || Array.isArray(value)) return [[path, value]];
  return Object.entries(value).flatMap(([name, child]) => leaves(child, [...path, name]));
}
