// What task runs produced, side by side: replies, files, grades and transcripts.

const DEEPEST_MARKDOWN = 60;
const armTitle = (run, arm) => capital((run.benchmark ?? run.parts ?? run.compare ?? run.improve).labels[arm]);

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

// Without `reviews`, the outputs have no feedback boxes.
function sideBySide(run, task, reviews) {
  const arms = Object.entries(task.runs);
  const row = (index) =>
    h(
      "div.pair",
      arms.map(([arm, trials]) => (trials[index] ? trialCard(run, task, arm, index, reviews) : h("div"))),
    );
  const count = Math.max(...arms.map(([, trials]) => trials.length));
  return [
    taskOpening(task),
    row(0),
    count > 1 &&
      folded(`${counted(count - 1, "more trial")} of each`, () =>
        Array.from({ length: count - 1 }, (_, n) => row(n + 1)),
      ),
  ];
}

const hinderedBadge = (task) =>
  Object.values(task.runs)
    .flat()
    .some((trial) => trial.hindrances.length > 0) && conclusionBadge({ label: "set-up in the way", tone: "warn" });

function trialCard(run, task, arm, index, reviews) {
  const [trial, title] = [task.runs[arm][index], `${armTitle(run, arm)}, trial ${index + 1}`];
  const { reply, files, transcript } = outputOf(trial);
  const facts = [
    trial.seconds != null && `${decimal(trial.seconds)} s`,
    trial.tokens != null && counted(trial.tokens, "token"),
    trial.loaded != null && (trial.loaded ? "skill loaded" : "skill not loaded"),
    trial.hit_turn_limit && "hit the turn limit",
    trial.reused && "reused from an earlier run",
  ];
  const checks =
    trial.checked > 0 &&
    badge(trial.passed === trial.checked ? "pass" : "fail", `${trial.passed}/${trial.checked} checks`);
  return h(
    "div.output",
    h("div.row", h("b", title), trial.reason ? badge("unmeasured") : checks, soft(facts.filter(Boolean).join(" · "))),
    trial.reason && notice(trial.reason),
    trial.hindrances.map(({ what, remedy }) =>
      notice(
        h("b", "The test set-up got in the way: "),
        `${what}.`,
        remedy && withCode(` To remove that, use ${remedy}.`),
      ),
    ),
    transcriptFold(trial, transcript),
    reply && (reply.length ? turn("assistant", markdown(reply)) : note("It ended without a reply.")),
    files.map((file, n) => folded(h("code", file.name), () => fileDetails(file), n < 3)),
    trial.grades.length > 0 && folded("Grades", () => trial.grades.map(gradeLine), true),
    !trial.reason && reviews?.box(trial, arm),
  );
}

function gradeLine(grade) {
  const word = grade.passed == null ? "unmeasured" : grade.passed ? "pass" : "fail";
  const aside = grade.one_sided
    ? " (not counted: the run that it is compared with has no grade)"
    : !grade.scored && " (not scored)";
  return h("p", badge(word), " ", grade.text, h("br"), soft(grade.evidence, aside));
}

function fileDetails(file) {
  if (file.image) return h("img", { src: file.image, alt: file.name });
  if (file.rows) return table(file.rows[0] ?? [], file.rows.slice(1), undefined, { mayStack: false });
  if (file.markdown) return markdown(file.markdown);
  return file.left_out ? note(`Not embedded: ${file.left_out}.`) : h("pre", file.text);
}

// What came between the prompt and the last reply, turn by turn. It starts open where the user said more.
function transcriptFold(trial, { calls = [], exchanges = [], left_out }) {
  const answers = (trial.conversation ?? []).filter((line) => line.role === "user").length;
  const counts = [
    !left_out && counted(calls.length, "tool call"),
    answers > 0 && `${counted(answers, "answer")} from the user`,
  ];
  const said = (role, text) => text && conversation([{ role, text }]);
  const exchangesAfter = (count) =>
    exchanges
      .filter((exchange) => exchange.after === count)
      .map((exchange) => [said("assistant", exchange.said), said("user", exchange.answer)]);
  const saidBefore = ({ subagent, said_before: text }) =>
    text && (subagent ? subagentTurn(subagent, text) : said("assistant", text));
  const step = (call, index) =>
    h(
      "div",
      saidBefore(call),
      toolCall(call),
      call.said_after?.map((words) => subagentTurn(words.subagent, words.text)),
      exchangesAfter(index + 1),
    );
  const turns = () =>
    left_out
      ? [conversation(trial.conversation ?? []), note(`Tool calls are not embedded: ${left_out}.`)]
      : [
          exchangesAfter(0),
          calls.length
            ? list(
                calls.map((call, index) => [call, index]),
                (numbered) => step(...numbered),
              )
            : note("No tool was called."),
        ];
  return folded(["Transcript ", soft(counts.filter(Boolean).join(", "))], turns, answers > 0);
}
