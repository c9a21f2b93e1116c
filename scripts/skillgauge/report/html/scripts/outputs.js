// What task runs produced, side by side: replies, files, grades and transcripts.

const DEEPEST_MARKDOWN = 60;
const ARM_TITLES = { with_skill: "With the skill", without_skill: "Without", old: "Old", new: "New" };

// Follow the steps that markdown.py made.
function markdown(steps) {
  const open = [h("div.markdown")];
  for (const step of steps) {
    const parent = open[Math.min(open.length - 1, DEEPEST_MARKDOWN)];
    if (step === null) open.pop();
    else if (typeof step === "string") parent.append(step);
    else open.push(parent.appendChild(h(step[0], { start: step[1] })));
  }
  return open[0];
}

function sideBySide(task, reviews) {
  const arms = Object.entries(task.runs);
  const row = (index) =>
    h(
      "div.pair",
      arms.map(([arm, trials]) =>
        trials[index] ? trialCard(trials[index], `${ARM_TITLES[arm]}, trial ${index + 1}`, reviews) : h("div"),
      ),
    );
  const count = Math.max(...arms.map(([, trials]) => trials.length));
  return [
    h("blockquote.text", task.prompt),
    row(0),
    count > 1 &&
      folded(`${counted(count - 1, "more trial")} of each`, () => Array.from({ length: count - 1 }, (_, n) => row(n + 1))),
  ];
}

function trialCard(trial, title, reviews) {
  const { reply, files, transcript } = outputOf(trial);
  const facts = [
    trial.seconds != null && `${decimal(trial.seconds)} s`,
    trial.tokens != null && counted(trial.tokens, "token"),
    trial.loaded != null && (trial.loaded ? "skill loaded" : "skill not loaded"),
    trial.hit_turn_limit && "hit the turn limit",
    trial.reused && "reused",
  ];
  const checks =
    trial.checked > 0 &&
    badge(trial.passed === trial.checked ? "pass" : "fail", `${trial.passed}/${trial.checked} checks`);
  return h(
    "div.output",
    h("div.row", h("b", title), trial.reason ? badge("unmeasured") : checks, soft(facts.filter(Boolean).join(" · "))),
    trial.reason && notice(trial.reason),
    trial.conversation && folded("Conversation", () => conversation(trial.conversation)),
    reply && markdown(reply),
    files.map((file, n) => folded(h("code", file.name), () => fileDetails(file), n < 3)),
    trial.grades.length > 0 && folded("Grades", () => trial.grades.map(gradeLine), true),
    folded("Transcript", () => transcriptDetails(transcript)),
    !trial.reason && reviews.box(trial.review_id),
  );
}

function gradeLine(grade) {
  const word = grade.passed == null ? "unmeasured" : grade.passed ? "pass" : "fail";
  const aside = grade.one_sided ? " (not counted: the other arm has no grade)" : !grade.scored && " (not scored)";
  return h("p", badge(word), " ", grade.text, " ", soft(grade.evidence, aside));
}

function fileDetails(file) {
  if (file.image) return h("img", { src: file.image, alt: file.name });
  if (file.rows) return table(file.rows[0] ?? [], file.rows.slice(1), undefined, { mayStack: false });
  if (file.markdown) return markdown(file.markdown);
  return file.left_out ? note(`Not embedded: ${file.left_out}.`) : h("pre", file.text);
}

function transcriptDetails({ calls, left_out }) {
  if (left_out) return note(`Not embedded: ${left_out}.`);
  const item = (call) =>
    h(
      "div",
      call.said_before && h("p.text", call.said_before),
      h("div.row", h("b", call.name), call.refused ? badge("refused") : call.failed && badge("error")),
      h("pre", call.input),
      call.result && h("pre", call.result),
    );
  return calls.length ? list(calls, item) : note("No tool was called.");
}
