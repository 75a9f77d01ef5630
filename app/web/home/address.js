// Importing by address, where the operator has allowed it.
import { getJson, postJson } from "../api.js";
import { fill, h } from "../dom.js";
import { prompt } from "../library/parts.js";

export function addressForm(onArrival) {
  const element = h("div", { hidden: true });
  function show({ hosts }) {
    const example = `A video or playlist on ${hosts.filter((host) => !host.startsWith("*"))[0] ?? hosts[0]}`;
    const form = prompt({ label: "Address", action: "Import", example }, async (url) => {
      const { items, skipped } = await postJson("/v1/imports", { url: url.trim() });
      form.field.value = "";
      onArrival();
      return `Added ${items.length - skipped.length}.${skipped.length ? ` Skipped ${skipped.length} that the library has.` : ""}`;
    });
    fill(element, form.element).hidden = !hosts.length;
  }
  getJson("/v1/imports").then(show, () => {}); // The list of jobs says what is wrong.
  return element;
}
