// The dialog that exports a report in the user's own template.
import { jobRoute, request } from "../api.js";
import { fill, h } from "../dom.js";
import { saveResponse } from "./download.js";

const STORAGE_KEY = "showtell.template";
const MAX_TEMPLATE_BYTES = 50_000;
const FORMATS = { md: "Markdown", html: "HTML", txt: "Plain text" };
const EXAMPLE = `# {{ title }}

Present: {{ participants | map(attribute="name") | join(", ") }}

{{ summary }}

## Decisions

{% for decision in decisions %}
- {{ decision.text }} ({{ decision.time }})
{% endfor %}

## Actions

{% for action in actions %}
- [ ] {{ action.text }} ({{ action.owner or "no owner" }}, {{ action.due or "no date" }})
{% endfor %}
`;
const VARIABLES = [
  ["title, duration, language, kind, summary", "Texts about the recording."],
  ["warnings", "A list of texts."],
  ["participants", "Each has name and speaking_time."],
  ["notes, decisions, actions, open_questions", "Each has kind, text, time, speaker, owner, due and commands."],
  ["chapters", "Each has title, time, summary and notes."],
  ["conflicts", "Each has time, shown and said."],
  ["transcript", "Each sentence has time, speaker and text."],
];

export function openTemplateDialog(jobId, isDraft) {
  const last = recall() ?? { template: EXAMPLE, format: "md" };
  const source = h("textarea", { id: "template-source", rows: 12, spellcheck: "false", dir: "ltr", autofocus: true }, last.template);
  const options = Object.entries(FORMATS).map(([value, name]) => h("option", { value, selected: value === last.format }, name));
  const format = h("select", {}, options);
  const picker = h("input", { type: "file", onchange: () => attempt(loadFile) });
  const problem = h("p.problem", { role: "alert" });
  const preview = h("pre", { hidden: true, tabindex: 0, role: "region", "aria-label": "Preview" });
  const close = () => dialog.close();
  const dialog = h(
    "dialog.template.stack",
    { "aria-labelledby": "template-heading", onclose, onkeydown: (event) => event.stopPropagation() },
    h("h2", { id: "template-heading" }, "Export in your own template"),
    h("div.row", {}, h("label.row", {}, "Open a file", picker), h("label.row", {}, "It writes", format)),
    h("div", {}, h("label", { for: "template-source" }, "Template, in Jinja"), source),
    variableList(),
    problem,
    h(
      "div.row",
      {},
      h("button.primary", { onclick: () => attempt(async () => saveResponse(await render())) }, "Download"),
      h("button", { onclick: () => attempt(showPreview) }, "Preview"),
      h("button.quiet", { onclick: close }, "Close"),
    ),
    preview,
  );
  document.body.append(dialog);
  addEventListener("hashchange", close);
  dialog.showModal();

  function onclose() {
    removeEventListener("hashchange", close);
    dialog.remove();
  }

  async function attempt(work) {
    fill(problem);
    try {
      await work();
    } catch (error) {
      preview.hidden = true;
      fill(problem, error.message);
      selectLine(source, Number(/^Line (\d+)/.exec(error.message)?.[1]));
    }
  }

  async function loadFile() {
    const [file] = picker.files;
    if (!file) return;
    if (file.size > MAX_TEMPLATE_BYTES) throw new Error(`A template may be at most ${MAX_TEMPLATE_BYTES.toLocaleString("en")} bytes long.`);
    const text = await file.text();
    if (/[\0\uFFFD]/.test(text)) throw new Error("A template must be a text file in UTF-8.");
    source.value = text;
    format.value = formatOf(file.name) ?? format.value;
  }

  async function render() {
    const body = JSON.stringify({ template: source.value, format: format.value });
    const route = `${jobRoute(jobId)}/render${isDraft ? "?draft=true" : ""}`;
    const response = await request(route, { method: "POST", headers: { "Content-Type": "application/json" }, body });
    remember(body);
    return response;
  }

  async function showPreview() {
    fill(preview, await (await render()).text());
    preview.hidden = false;
    preview.scrollIntoView({ block: "nearest" });
  }
}

function variableList() {
  const entries = VARIABLES.map(([names, meaning]) => h("li", {}, h("code", {}, names), ": ", meaning));
  return h("details.small", {}, h("summary", {}, "Variables"), h("ul", {}, entries));
}

/** Returns the format that a template's file name stands for, if it has an ending besides Jinja's own. */
function formatOf(fileName) {
  const ending = /\.([^.]+)$/.exec(fileName.toLowerCase().replace(/\.(j2|jinja2?)$/, ""))?.[1];
  if (!ending) return null;
  if (["md", "markdown"].includes(ending)) return "md";
  return ["html", "htm"].includes(ending) ? "html" : "txt";
}

/** Selects a line of a text box, counted from 1. A text box shows no line numbers. */
function selectLine(box, number) {
  const lines = box.value.split("\n");
  if (!(number <= lines.length)) return;
  const end = lines.slice(0, number).join("\n").length;
  box.setSelectionRange(end - lines[number - 1].length, end);
  box.focus();
}

function recall() {
  try {
    return JSON.parse(localStorage.getItem(STORAGE_KEY));
  } catch {
    return null;
  }
}

function remember(json) {
  try {
    localStorage.setItem(STORAGE_KEY, json);
  } catch {
    // A browser may refuse to store anything, and the export works without it.
  }
}
