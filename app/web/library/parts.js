// What the library's panels share.
import { fill, h } from "../dom.js";
import { formatTime } from "../times.js";

export const addressOf = ({ job_id, time, evidence }) => `#/jobs/${job_id}?t=${time}&cite=${evidence.join(",")}`;
export const placeLink = (place) => h("a.small", { href: addressOf(place) }, h("bdi", {}, place.name), ` ${formatTime(place.time)}`);
export const notices = (warnings) => warnings.map(({ message }) => h("p.notice.small", {}, message));

export function statement({ text, citations, written, overridden }) {
  const [first] = citations;
  const who = !written && text === first.quote && (first.source === "shown" ? "On screen" : first.speaker);
  const places = new Map(citations.map((cited) => [`${cited.job_id} ${formatTime(cited.time)}`, cited]));
  const disputes = citations.filter((cited) => cited.disputed_by);
  return h(
    "li",
    { dir: "auto" },
    overridden && h("strong", {}, "Earlier, and since overridden: "),
    who && h("span.faint", {}, `${who}: `),
    text,
    [...places.values()].map((cited) => [" ", placeLink(cited)]),
    disputes.map((c) => h("p.small.problem", {}, `But the ${c.source === "said" ? "screen shows" : "speaker says"}: ${c.disputed_by}`)),
  );
}

/** Shows what is being done, and for how long. Returns a function that ends it. */
export function showActivity(status, activity) {
  const [clock, started] = [h("span", { "aria-hidden": "true" }), Date.now()];
  fill(status, activity, clock);
  const timer = setInterval(() => fill(clock, ` ${Math.round((Date.now() - started) / 1000)} s`), 1000);
  return () => (clearInterval(timer), clock.isConnected && fill(status));
}

/**
 * Makes a form with one field and a button. It is busy while `work` runs on the text, and shows its message or error.
 * Submitting again replaces the work under way, whose signal is then aborted.
 */
export function prompt({ label, action, example, activity }, work) {
  const field = h("input", { type: "text", maxlength: 500, "aria-label": label, placeholder: example, autocomplete: "off" });
  const [status, problem] = [h("p.small.faint", { role: "status" }), h("p.problem", { role: "alert" })];
  let running = null;
  async function run(text) {
    running?.abort();
    const { signal } = (running = new AbortController());
    element.ariaBusy = "true";
    fill(problem);
    const endActivity = showActivity(status, activity);
    const [message, error] = await work(text, signal).then((message) => [message], (error) => [null, error]);
    endActivity();
    if (signal.aborted) return;
    fill(status, message);
    fill(problem, error?.message);
    element.ariaBusy = null;
  }
  const onsubmit = (event) => (event.preventDefault(), run(field.value.trim()));
  const element = h("form", { onsubmit }, h("div.prompt", {}, field, h("button.primary", {}, action)), status, problem);
  return { element, field, status, run };
}
