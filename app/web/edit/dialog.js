// Modal dialogs. They are outside the report, so that what is typed in one outlasts a newer report.
import { fill, h } from "../dom.js";
import { bookmark } from "../report/redraw.js";

/** Opens a dialog in `parent`. Closing it returns the focus to what opened it, even if that has been drawn again. */
export function openDialog(parent, title, ...content) {
  const findOpener = bookmark(document.activeElement);
  const dialog = h("dialog.stack", { "aria-label": title, onclose }, h("h2", {}, title), content);
  function onclose() {
    dialog.remove();
    (findOpener() ?? parent.querySelector(".panel:not([hidden])"))?.focus({ preventScroll: true });
  }
  parent.append(dialog);
  dialog.showModal();
  return dialog;
}

/** Opens a form. `actions` maps its buttons' labels to functions, and Enter runs the first. If one fails, it stays open. */
export function openForm(parent, title, fields, actions) {
  const problem = h("p.problem", { role: "alert" });
  const buttons = Object.keys(actions).map((label, index) => h(index ? "button" : "button.primary", { formnovalidate: index > 0 }, label));
  const cancel = h("button", { type: "button", onclick: () => dialog.close() }, "Cancel");
  const form = h("form.stack", { onsubmit, onkeydown }, fields, problem, h("div.row", {}, buttons, cancel));
  const dialog = openDialog(parent, title, form);
  if (document.activeElement.matches("input")) document.activeElement.select();

  async function onsubmit(event) {
    event.preventDefault();
    if (form.ariaBusy) return;
    form.ariaBusy = "true";
    fill(problem);
    try {
      await actions[event.submitter.textContent]();
      dialog.close();
    } catch (error) {
      fill(problem, error.message);
    }
    form.ariaBusy = null;
  }

  // Texts have no line breaks, so Enter saves in a text area too.
  function onkeydown(event) {
    if (event.key !== "Enter" || event.isComposing || !event.target.matches("textarea")) return;
    event.preventDefault();
    form.requestSubmit(buttons[0]);
  }
  return dialog;
}
