// The list of a report's corrections, and the list of remembered terms.
import { getJson, jobRoute, request, withQuery } from "../api.js";
import { fill, h } from "../dom.js";
import { formatDate } from "../times.js";
import { openDialog } from "./dialog.js";

/** Lists what `route` gives. `row` takes an item, and a function that makes a button which deletes at an address. */
function openList(parent, { title, about, empty, route, row, onChange }) {
  const list = h("ul.entries.bare", { tabindex: -1 });
  const notice = h("p.faint", { role: "status" }, "Loading…");
  const problem = h("p.problem", { role: "alert" });
  const close = h("button", { onclick: () => dialog.close() }, "Close");
  const dialog = openDialog(parent, title, h("p.small.faint", {}, about), notice, list, problem, close);
  const showProblem = (error) => fill(problem, error.message);

  async function load() {
    const { items } = await getJson(route);
    fill(list, items.map((item) => h("li", {}, row(item, deleteButton))));
    fill(notice, empty).hidden = items.length > 0;
  }

  function deleteButton(label, what, address) {
    async function remove() {
      fill(problem);
      await request(address, { method: "DELETE" });
      onChange?.();
      await load();
      (list.firstChild ? list : close).focus({ preventScroll: true });
    }
    return h("button.quiet", { "aria-label": `${label}: ${what}`, onclick: () => remove().catch(showProblem) }, label);
  }
  load().catch(showProblem);
}

export function openCorrections(parent, jobId, onChange) {
  const route = `${jobRoute(jobId)}/corrections`;
  const row = ({ number, created_at, description, undone }, button) => [
    h("div", {}, h(undone ? "p.faint" : "p", {}, description), h("p.small.faint", {}, formatDate(created_at))),
    undone ? h("span.small.faint", {}, "Undone") : button("Undo", description, `${route}/${number}`),
  ];
  const about = "They are applied in this order, also after a new analysis.";
  openList(parent, { title: "Corrections", about, empty: "Nothing has been corrected.", route, row, onChange });
}

export function openTerms(parent) {
  const route = "/v1/vocabulary";
  const row = (term, button) => [h("bdi", {}, term), button("Remove", term, withQuery(route, { term }))];
  const about = "They join the vocabulary of your later recordings.";
  openList(parent, { title: "Remembered terms", about, empty: "There are none. You can add one when you replace a word.", route, row });
}
