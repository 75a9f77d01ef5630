import { h } from "../dom.js";

/** A button beside something that can be corrected. It shows only while editing is on, and the editor handles it. */
export function editButton(form, id, label) {
  return h("button.quiet.edit", { "data-form": form, "data-id": id, "data-key": `${form} ${id}`, "aria-label": label });
}
