import { getJson } from "../api.js";
import { fill, h } from "../dom.js";
import { remember } from "./address.js";
import { addressOf, notices, placeLink, prompt } from "./parts.js";

function markedSnippet({ snippet, marks }) {
  const characters = [...snippet]; // The marks count code points.
  const edges = [0, ...marks.flat()];
  return edges.map((start, index) => {
    const text = characters.slice(start, edges[index + 1]).join("");
    return index % 2 ? h("mark", {}, text) : text;
  });
}

function hitRow(hit) {
  const picture = hit.image && h("img", { src: `${hit.image}?width=320`, alt: "", loading: "lazy" });
  const who = hit.source === "shown" ? "On screen" : hit.speaker;
  const snippet = h("p", { dir: "auto" }, who && h("span.faint", {}, `${who}: `), markedSnippet(hit));
  return h(
    "li",
    {},
    h("a.thumbnail", { href: addressOf(hit), tabindex: -1, "aria-hidden": "true" }, picture),
    h("div", {}, placeLink(hit), hit.match === "similar" && h("span.tag.small.faint", {}, "Similar"), snippet),
  );
}

export function searchRoute(q, { collection, jobs = [] }, limit) {
  const query = new URLSearchParams([["q", q], ["limit", limit], ...jobs.map((id) => ["job", id])]);
  if (collection) query.set("collection", collection);
  return `/v1/search?${query}`;
}

export function searchPanel(scope) {
  const results = h("div.stack");
  let [latest, latestChoice, hits] = ["", "", []];
  const wording = { label: "Search for", action: "Search", example: "Something that was said or shown", activity: "Searching…" };
  const form = prompt(wording, async (q, signal) => {
    [latest, hits] = [q, []];
    remember({ q });
    fill(results);
    if (!q) return;
    const { items, matched, warnings } = await scope.withChoice((choice) => getJson(searchRoute(q, choice, 20), signal));
    hits = items;
    fill(results, notices(warnings), h("ul.hits.bare", { "aria-label": "Hits" }, items.map(hitRow)));
    if (!items.length) return "Nothing was found.";
    return matched ? `${items.length} found, best first.` : "No passage has these words. These are only similar.";
  });
  scope.element.addEventListener("narrowed", () => latest && form.run(latest));
  scope.element.addEventListener("listed", () => hits.some(scope.isDeleted) && form.run(latest));

  function go(state) {
    const [q, choice] = [state.get("q") ?? "", [state.get("collection"), ...state.getAll("job")].join()];
    if (q !== latest) form.field.value = q;
    if (q !== latest || choice !== latestChoice) form.run(q);
    latestChoice = choice;
  }
  return { element: h("div.stack", {}, form.element, results), go };
}
