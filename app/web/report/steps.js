// How the report was made: each stage and agent, what was examined, and the judge's scores.
import { h } from "../dom.js";

const NAMES = {
  probe: "Checking the file",
  frames: "Reading the screen",
  speech: "Listening",
  topic_identifier: "Chapters",
  moment_extractor: "Key moments",
  correlator: "Screen against speech",
  synthesizer: "Notes",
};
const OUTCOMES = { degraded: "Degraded. ", failed: "Failed. " };

function table(label, header, rows) {
  const head = h("thead", {}, h("tr", {}, header.map((cell) => h("th", { scope: "col" }, cell))));
  const body = rows.map(([first, ...rest]) => h("tr", {}, h("th", { scope: "row" }, first), rest.map((cell) => h("td", {}, cell))));
  return h("div.wide", { tabindex: 0, role: "group", "aria-label": label }, h("table", {}, head, h("tbody", {}, body)));
}

export function stepsPanel(report, steps) {
  const usages = Object.entries(report.usage);
  const withModel = usages.some(([, usage]) => usage.model_calls);
  const rows = usages.map(([name, usage]) => {
    const runs = steps.filter((step) => step.name === name);
    const worked = runs.filter((step) => step.outcome !== "reused");
    const last = worked.at(-1) ?? runs.at(-1);
    const result = last && h("p.faint", {}, h("span.problem", {}, OUTCOMES[last.outcome]), last.detail);
    const retries = usage.retries + worked.slice(0, -1).filter((step) => step.outcome !== "succeeded").length;
    const spent = withModel ? [usage.model_calls, usage.rejected, usage.tokens.toLocaleString()] : [];
    return [[NAMES[name] ?? name, result], usage.method, `${usage.seconds.toFixed(1)}\u00a0s`, retries, ...spent];
  });
  const cost = usages.reduce((sum, [, usage]) => sum + usage.cost, 0);
  const covered = (spans) => Math.round((100 * spans.reduce((sum, [start, end]) => sum + end - start, 0)) / (report.video.duration || 1));
  const { review, coverage } = report;
  return h(
    "div.steps.stack",
    {},
    h("h2", {}, "How this report was made"),
    table("Steps", ["Step", "Method", "Time", "Retries", ...(withModel ? ["Calls", "Rejected", "Tokens"] : [])], rows),
    h("p", {}, `${covered(coverage.heard)}% of the recording was heard, and ${covered(coverage.seen)}% was seen.`),
    cost > 0 && h("p", {}, `The models' calls cost ${cost.toFixed(4)}.`),
    review && [
      h("h2", {}, review.approved ? "The judge approved the notes" : "The judge did not approve the notes"),
      table("The judge's scores", ["Rule", "Score of 5"], Object.entries(review.scores)),
    ],
  );
}
