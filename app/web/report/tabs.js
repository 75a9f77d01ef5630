import { fill, h } from "../dom.js";

const ONE_COLUMN = matchMedia("(max-width: 56rem)"); // As in report.css.

/** Takes labels with functions that make their panels. A panel is made on first use, and gets "shown" events. */
export function tabs(makers, makeRoom) {
  const labels = Object.keys(makers);
  const panels = labels.map((label) => h("div.panel", { role: "tabpanel", tabindex: -1, id: `panel-${label}`, "aria-labelledby": `tab-${label}` }));
  const buttons = labels.map((label, index) =>
    h("button", { role: "tab", id: `tab-${label}`, "aria-controls": panels[index].id, onclick: () => turnTo(index) }, label),
  );
  const element = h("div.reading", {}, h("div.tabs", { role: "tablist", onkeydown }, buttons), panels);
  const scrolled = new Map();
  let current = 0;

  function select(index) {
    current = index;
    buttons.forEach((button, other) => {
      button.ariaSelected = String(other === index);
      button.tabIndex = other === index ? 0 : -1;
      panels[other].hidden = other !== index;
    });
    if (!panels[index].firstChild) fill(panels[index], makers[labels[index]]());
  }

  function turnTo(index) {
    scrolled.set(current, scrollY);
    select(index);
    if (ONE_COLUMN.matches) makeRoom();
    const underThePlayer = element.offsetTop - Number.parseFloat(getComputedStyle(element.firstChild).top);
    scrollTo(0, scrolled.get(index) || (ONE_COLUMN.matches ? underThePlayer : 0));
    panels[index].firstChild.dispatchEvent(new Event("shown"));
  }

  function onkeydown(event) {
    const next = { ArrowLeft: current - 1, ArrowRight: current + 1, Home: 0, End: -1 }[event.key];
    if (next === undefined || event.altKey) return;
    event.preventDefault();
    turnTo((next + labels.length) % labels.length);
    buttons[current].focus({ preventScroll: true });
  }

  select(0);
  return element;
}
