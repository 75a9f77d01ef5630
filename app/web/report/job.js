// One job: its progress until there is a report, any quick draft meanwhile, and then the report.
import { getJson, isActive, jobRoute, pictureRoute, poll } from "../api.js";
import { fill, h } from "../dom.js";
import { reportEditor } from "../edit/editor.js";
import { statusOf } from "../status.js";
import { formatTime } from "../times.js";
import { exportMenu } from "./exports.js";
import { reportView } from "./view.js";

const KINDS = { lecture: "Lecture", meeting: "Meeting", how_to: "How-to", interview: "Interview" };
const DRAFT_WHILE_WRITING = "The notes are being written. This is a quick draft, which they will replace when they are ready.";
const DRAFT_AFTER_STOP = "This is a quick draft. The job stopped before the notes were written, and Retry goes on from there.";
const back = () => h("a", { href: "#/" }, "Back to the recordings");

function factsOf({ duration, language, kind }) {
  const spoken = language && new Intl.DisplayNames("en", { type: "language" }).of(language);
  return [formatTime(duration), KINDS[kind], spoken].filter(Boolean).join(" · ");
}

export function jobView(id, parameters, signal) {
  const title = h("h1", {}, "Loading…");
  const [facts, state, tools] = [h("p.faint"), h("div.state"), h("div.row")];
  const problem = h("p.problem", { role: "alert" });
  const draftNotice = h("p.notice.draft", { role: "status" });
  const body = h("div");
  const element = h("div.job.narrow", {}, h("div.heading", {}, h("div.title", {}, title, facts), tools, state), problem, draftNotice, body);
  const editor = reportEditor(element, () => refresh());
  let [status, reading, loaded, exports, showsDraft] = [null, null, null, null, false];

  function changed(action) {
    if (action === "Delete") location.replace("#/");
    else refresh();
  }

  const getReport = (query = "") =>
    getJson(`${jobRoute(id)}/report${query}`).catch((error) => (error.code === "report_not_ready" ? null : Promise.reject(error)));

  /** A retry, a correction or a new analysis leaves the earlier report readable, so there may be one whatever the status. */
  async function load(job) {
    const mayHaveOne = job.stage === "done" || job.attempt > 1 || job.revision > 0;
    const version = `${job.attempt} ${job.revision} ${job.stage === "done"}`;
    if (!mayHaveOne || version === loaded || (reading && job.stage !== "done")) return;
    const report = await getReport();
    if (report) await present(report, job, false);
    loaded = version;
  }

  async function loadDraft(job) {
    if (reading || job.stage !== "agents") return;
    const draft = await getReport("?draft=true");
    // Just before a job ends, that route gives the final report, which is no draft.
    if (draft && !(await getReport())) await present(draft, job, true);
  }

  async function present(report, job, isDraft) {
    const steps = await getJson(`${jobRoute(id)}/steps`);
    if (signal.aborted) return;
    for (const frame of report.frames) frame.image = pictureRoute(frame.image, job);
    element.classList.remove("narrow");
    fill(facts, factsOf(report.video));
    showTools(report, isDraft);
    showsDraft = isDraft;
    if (reading) reading.update(report, steps.items);
    else begin(report, steps.items);
    editor.showReport(report, reading.player);
  }

  /** The buttons stay in place from one report to the next, since one of them may have the focus. */
  function showTools(report, isDraft) {
    if (exports?.contains(document.activeElement) && isDraft === showsDraft) return;
    const menu = exportMenu(report, isDraft, refresh);
    if (exports) exports.replaceWith(menu);
    else tools.append(menu);
    exports = menu;
    if (isDraft || editor.toggle.isConnected) return;
    menu.before(editor.toggle, h("a.button", { href: `#/library?job=${id}` }, "Ask"));
    body.before(editor.tools, editor.status);
  }

  function begin(report, steps) {
    reading = reportView(report, steps);
    fill(body, reading.element);
    reading.open(parameters);
  }

  function explainDraft(job) {
    const text = !showsDraft ? "" : isActive(job) ? DRAFT_WHILE_WRITING : DRAFT_AFTER_STOP;
    if (draftNotice.textContent !== text) fill(draftNotice, text);
  }

  function show(job) {
    if (!status) {
      status = statusOf(job, changed);
      fill(state, status.state);
      fill(tools, status.actions);
    }
    document.title = `${job.name} · Showtell`;
    if (title.textContent !== job.name) fill(title, h("bdi", {}, job.name));
    status.update(job);
    state.classList.toggle("settled", job.status === "succeeded");
    if (reading || body.dataset.active === String(isActive(job))) return;
    body.dataset.active = isActive(job);
    const next = isActive(job) ? "The report will appear here. You can leave meanwhile: the work goes on. " : "";
    fill(body, job.stage !== "done" && h("p.faint", {}, next || "Retry goes on from where it stopped. ", back()));
  }

  const refresh = poll(signal, async () => {
    try {
      const job = await getJson(jobRoute(id));
      if (signal.aborted) return null;
      show(job);
      await load(job);
      await loadDraft(job);
      explainDraft(job);
      editor.showJob(job);
      fill(problem);
      return isActive(job) ? 1 : null;
    } catch (error) {
      if (error.code === "job_not_found") {
        reading?.close();
        fill(element, h("h1", {}, "This recording is not here"), h("p", {}, "It may have been deleted. ", back()));
        return null;
      }
      if (!status) fill(title, "The report cannot be loaded");
      if (problem.textContent !== error.message) fill(problem, error.message);
      return 3;
    }
  });
  signal.addEventListener("abort", () => reading?.close());

  return {
    element,
    go(given) {
      parameters = given;
      reading?.open(given);
    },
  };
}
