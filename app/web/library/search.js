import { getJson } from "../api.js";
import { fill, h } from "../dom.js";
import { addressOf, notices, placeLink, prompt } from "./parts.js";

function hitRow(hit) {
  const picture = hit.image && h("img", { src: `${hit.image}?width=320`, alt: "", loading: "lazy" });
  return h(
    "li",
    {},
    h("a.thumbnail", { href: addressOf(hit), tabindex: -1, "aria-hidden": "true" }, picture),
    h("div", {}, placeLink(hit), h("p", { dir: "auto" }, hit.source === "shown" && h("span.faint", {}, "On screen: "), hit.snippet)),
  );
}

export function searchPanel(scope) {
  const results = h("div.stack");
  let latest = null;
  const form = prompt({ label: "Search for", action: "Search", example: "Something that was said or shown" }, async (q) => {
    const { collection, jobs = [] } = scope.chosen();
    const query = new URLSearchParams([["q", q], ["limit", 20], ...jobs.map((id) => ["job", id])]);
    if (collection) query.set("collection", collection);
    latest = q;
    history.replaceState(null, "", `#/library?${new URLSearchParams({ q })}`);
    fill(results);
    const { items, warnings } = await getJson(`/v1/search?${query}`);
    fill(results, notices(warnings), h("ul.hits.bare", { "aria-label": "Hits" }, items.map(hitRow)));
    return items.length ? `${items.length} found, best first.` : "Nothing was found.";
  });
  scope.element.addEventListener("narrowed", () => latest && form.submit());

  function go(q) {
    if (q === latest) return;
    form.field.value = q;
    form.submit();
  }
  return { element: h("div.stack", {}, form.element, results), go };
}
