// Search, questions and guides, over some or all recordings. It is made once, so that Back finds it as it was left.
import { h } from "../dom.js";
import { tabs } from "../report/tabs.js";
import { askPanel } from "./ask.js";
import { guidePanel } from "./guide.js";
import { scopeChooser } from "./scope.js";
import { searchPanel } from "./search.js";

let made = null;

function make() {
  const scope = scopeChooser();
  const search = searchPanel(scope);
  const panels = tabs({ Search: () => search.element, Ask: () => askPanel(scope), Guide: () => guidePanel(scope) }, () => {});
  const element = h("div.library.narrow.stack", {}, h("h1", {}, "Library"), scope.element, panels);

  function go(parameters) {
    scope.refresh(parameters.get("job"));
    if (parameters.has("job")) {
      element.querySelector("#tab-Ask").click();
      history.replaceState(null, "", "#/library");
    }
    if (parameters.has("q")) search.go(parameters.get("q"));
  }
  return { element, go };
}

export function libraryView(parameters) {
  document.title = "Library · Showtell";
  made ??= make();
  made.go(parameters);
  return made;
}
