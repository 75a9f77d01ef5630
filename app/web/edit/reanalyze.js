// Analysing a recording again, with the same options or others.
import { jobRoute, postJson } from "../api.js";
import { h } from "../dom.js";
import { optionFields } from "../options.js";
import { formatTime } from "../times.js";
import { openForm } from "./dialog.js";

function asText(options, name) {
  const value = options[name];
  if (["start", "end"].includes(name) && Number.isInteger(value)) return formatTime(value);
  return Array.isArray(value) ? value.join(", ") : String(value ?? "");
}

function asOption({ name, type, value }) {
  if (name === "vocabulary") return value.split(/[,，]/).map((term) => term.trim()).filter(Boolean);
  if (!value.trim()) return null;
  return type === "number" ? Number(value) : value.trim();
}

export function openReanalysis(parent, job, onStart) {
  const fields = h("div.options", {}, optionFields());
  const controls = [...fields.querySelectorAll("[name]")];
  for (const control of controls) control.value = asText(job.options, control.name);

  async function start() {
    const changed = controls.filter(({ name, value }) => value !== asText(job.options, name));
    await postJson(`${jobRoute(job.id)}/reanalyze`, Object.fromEntries(changed.map((control) => [control.name, asOption(control)])));
    onStart();
  }
  const about = h("p.small.faint", {}, "Your corrections are kept, and this report stays readable until the new one is ready.");
  openForm(parent, "Analyse again", [about, fields], { Start: start }).classList.add("broad");
}
