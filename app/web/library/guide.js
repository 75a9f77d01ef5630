import { postJson } from "../api.js";
import { fill, h } from "../dom.js";
import { addressOf, notices, prompt, statement } from "./parts.js";

const VERDICTS = { agree: "✓ Agree", differ: "✗ Differ", single: "One source" };

function table({ videos, rows }) {
  const figures = (cell) =>
    cell.map((figure) => h("div", {}, h("a", { href: addressOf(figure), title: figure.quote }, figure.value), cell.length > 1 && ` ${figure.source}`));
  const row = ({ label, cells, verdict }) =>
    h(`tr.${verdict}`, {}, h("th", { scope: "row" }, label), cells.map((cell) => h("td", {}, cell.length ? figures(cell) : "–")), h("td", {}, VERDICTS[verdict]));
  const header = ["Quantity", ...videos.map((video) => video.name), "Verdict"].map((name) => h("th", { scope: "col" }, name));
  if (!rows.length) return h("p.faint", {}, "No quantities were found.");
  return h("div.wide", { tabindex: 0, role: "region", "aria-label": "Quantities" }, h("table", {}, h("thead", {}, h("tr", {}, header)), h("tbody", {}, rows.map(row))));
}

function save(markdown) {
  const href = URL.createObjectURL(new Blob([markdown], { type: "text/markdown" }));
  h("a", { href, download: "guide.md" }).click();
  setTimeout(() => URL.revokeObjectURL(href), 60_000);
}

export function guidePanel(scope) {
  const result = h("article.guide.stack");

  function show(guide) {
    const revising = prompt({ label: "Change", action: "Revise", example: "e.g. leave out the glaze" }, async (request) => {
      show(await postJson("/v1/guides", { request, thread: guide.thread }));
      result.querySelector("input")?.focus();
    });
    const section = ({ title, statements }) =>
      h("section", {}, h("h3", { dir: "auto" }, title), statements.length ? h("ul", {}, statements.map(statement)) : h("p.faint", {}, "Nothing was found on this."));
    fill(
      result,
      h("div.row", {}, h("h2", { dir: "auto" }, guide.title), h("button", { onclick: () => save(guide.markdown) }, "Save as Markdown")),
      notices(guide.warnings),
      table(guide),
      guide.sections.map(section),
      guide.revisable && revising.element,
    );
  }

  const example = "e.g. pork loin: temperature, set-up, time";
  const form = prompt({ label: "Request", action: "Write", example, required: false }, async (request) => {
    show(await postJson("/v1/guides", { request, ...scope.chosen(true) }));
  });
  return h("div.stack", {}, form.element, result);
}
