import { postJson } from "../api.js";
import { fill, h } from "../dom.js";
import { notices, placeLink, prompt, statement } from "./parts.js";

export function askPanel(scope) {
  const turns = h("div.turns.stack", { role: "log" });
  const anew = h("button.quiet", { hidden: true, onclick: () => (forget(), fill(turns), form.field.focus()) }, "New conversation");
  let thread = null;

  function forget() {
    thread = null;
    anew.hidden = !turns.firstChild;
    form.field.placeholder = "A question";
  }

  const form = prompt({ label: "Question", action: "Ask", example: "A question" }, async (question) => {
    const reply = await postJson("/v1/ask", { question, thread, ...scope.chosen() }).catch((error) => {
      if (error.code === "thread_not_found") forget();
      throw error;
    });
    const nearest = reply.nearest.length > 0 && h("p.small.faint", {}, "Nearest:", reply.nearest.map((hit) => [" ", placeLink(hit)]));
    const answer = reply.answered ? h("ul", {}, reply.statements.map(statement)) : [h("p", {}, reply.answer), nearest];
    turns.append(h("section", {}, h("h2", { dir: "auto" }, reply.question), notices(reply.warnings), answer));
    [thread, anew.hidden] = [reply.thread, false];
    Object.assign(form.field, { value: "", placeholder: "A follow-up" });
    form.element.scrollIntoView({ block: "nearest" });
  });
  scope.element.addEventListener("narrowed", forget);
  return h("div.stack", {}, turns, form.element, anew);
}
