// Benchmarks and blind comparisons: the figures, and the way from each to its outputs.

const NOTE_MEANINGS = { "passes-in-both": "(passes either way)", flaky: "(passes only sometimes)" };
const TRIAL_FIGURES = {
  pass_rate: ["pass rate", percent],
  seconds: ["seconds", decimal],
  tokens: ["tokens", integer],
  cost_usd: ["cost", dollars],
};
const outcomeText = (winner) => (winner == null ? NOT_MEASURED : winner === "tie" ? "tie" : `${winner} won`);

function passRates({ runs: { with_skill, without_skill } }) {
  const rates = (trials) => trials.map((trial) => percent(trial.pass_rate)).join(", ");
  return `with ${rates(with_skill)}; without ${rates(without_skill)}`;
}

function benchmarkList(run, skill) {
  const { skills, rowAt, skipped, warnings } = run.benchmark ?? run.parts;
  const item = (row) => folded([h("b", nameAt(row.path, row.name)), upliftLine(row)], () => benchmarkDetails(run, row));
  const only = skill ? rowAt.get(skill.path) : skills.length === 1 && skills[0];
  return [warningNotices({ warnings }), only ? benchmarkDetails(run, only) : list(skills, item), skippedTasks(skipped)];
}

function upliftLine({ conclusion, figures }) {
  const sentences = [figures, conclusion.reason].filter(Boolean).map(sentence);
  return h("span", conclusionBadge(conclusion), " ", sentences.join(" "));
}

function benchmarkDetails(run, row) {
  const reviews = reviewsOf(run, row.path, row.name, row.cases);
  const summary = (task) => [
    h("b", task.name),
    h("span", task.difference == null ? NOT_MEASURED : `${points(task.difference)} points`),
    hinderedBadge(task),
    soft(passRates(task)),
  ];
  const leastFirst = row.cases.toSorted((a, b) => (a.difference ?? 2) - (b.difference ?? 2));
  return [
    h("p", upliftLine(row)),
    row.uplift && upliftInterval(row.uplift, row.conclusion.tone),
    armTable(run, row, reviews),
    row.failures_table && resultTable(row.failures_table),
    taskNotes(row.notes),
    h("h3", "Cases, least gain first"),
    list(leastFirst, (task, index) => folded(summary(task), () => sideBySide(run, task, reviews), index === 0)),
    reviews.exporter(),
  ];
}

function changeScale({ mean, low, high }, tone) {
  const at = (share) => (share == null ? undefined : 50 + 50 * share);
  return [
    track({ from: at(low), to: at(high), dot: at(mean), mark: 50, tone }),
    h("div.scale.soft", h("span", "−100 hurts"), h("span", "0"), h("span", "helps +100")),
  ];
}

function upliftInterval({ mean, low, high, cases_to_settle }, tone) {
  return [
    changeScale({ mean, low, high }, tone),
    note(
      low == null ? "There are too few cases for an interval." : "The dot is the mean, and the bar its 95% interval.",
      low < 0 && high > 0 && " It includes zero, so the difference could be chance.",
      cases_to_settle && ` If this difference is real, about ${cases_to_settle} cases in all would settle it.`,
    ),
  ];
}

function armTable(run, { arms_table, cases }, reviews) {
  const trials = (label, arm, key) => {
    const [what, format] = TRIAL_FIGURES[key];
    const item = ({ task, trial, index }) =>
      folded([h("b", format(trial[key])), `${task.name}, trial ${index + 1}`], () => [
        taskOpening(task),
        trialCard(run, task, arm, index, reviews),
      ]);
    return drill(label, `${armTitle(run, arm)}: ${what} of each trial`, () => {
      const made = cases.flatMap((task) => task.runs[arm].map((trial, index) => ({ task, trial, index })));
      const counting = made.filter(({ trial }) => !trial.reason && (key === "pass_rate" || trial[key] != null));
      return [list(counting, item), reviews.exporter()];
    });
  };
  return resultTable(arms_table, { trials });
}

function taskNotes(notes) {
  const line = (row) => [
    row.case && `${row.case}: `,
    row.case ? row.text : withCode(row.text),
    " ",
    soft(NOTE_MEANINGS[row.kind]),
  ];
  return notes.length > 0 && folded(counted(notes.length, "note"), () => bullets(notes.map(line)), notes.length < 6);
}

function skippedTasks(skipped) {
  return (
    skipped.length > 0 &&
    folded(`${skipped.length} skipped`, () => table(["Case", "Reason"], skipped, (task) => [task.name, task.reason]))
  );
}

function compareDetails(run) {
  const { compare } = run;
  const reviews = reviewsOf(run, run.target, compare.skill, compare.cases);
  const summary = (task) => [
    h("b", task.name),
    h("span", outcomeText(task.winner)),
    hinderedBadge(task),
    soft(
      task.scores.old == null
        ? (task.reason ?? "the same output")
        : `old ${decimal(task.scores.old)}, new ${decimal(task.scores.new)} out of 10`,
    ),
  ];
  return [
    note(
      "Old is ",
      h("code", shown(compare.old)),
      " and new is ",
      h("code", shown(compare.new)),
      `. Seed ${compare.seed}.`,
    ),
    compare.quality_fell_unseen &&
      notice(
        "A judge that did not know which version was which prefers the old one. The checks do not, so they miss what got worse.",
      ),
    compare.handicapped &&
      notice(
        "The loss is not held against that version: it mostly goes away without the cases in which the test set-up got in the way.",
      ),
    armTable(run, compare, reviews),
    taskNotes(compare.notes),
    compare.analysis && analysisDetails(compare.analysis),
    h("h3", "Cases"),
    list(compare.cases, (task, index) =>
      folded(summary(task), () => [rubricDetails(task), sideBySide(run, task, reviews)], index === 0),
    ),
    reviews.exporter(),
    skippedTasks(compare.skipped),
  ];
}

function rubricDetails({ rubric, orders }) {
  if (!orders.length) return false;
  const marks = (side, name) => {
    const given = orders.map((order) => order[side].criteria[name]);
    return h(
      "div.gauge",
      h("span", given.join(", ")),
      track({ to: (20 * total(given, Number)) / given.length, tone: "plain" }),
    );
  };
  const qualities = (order, side) =>
    h(
      "div",
      h("h4", capital(side)),
      bullets([
        ...order[side].strengths.map((text) => `Strength: ${text}`),
        ...order[side].weaknesses.map((text) => `Weakness: ${text}`),
      ]),
    );
  return [
    table(
      ["Rubric: 1 to 5, in each order", "Old", "New"],
      rubric.flatMap((group) => group.criteria),
      (row) => [[row.name, " ", soft(row.meaning)], marks("old", row.name), marks("new", row.name)],
    ),
    orders.map((order) =>
      folded(`The judge's reasons with ${order.a} as Output A: ${outcomeText(order.winner)}`, () => [
        h("p.text", order.reasoning),
        h("div.pair", qualities(order, "old"), qualities(order, "new")),
      ]),
    ),
  ];
}

function analysisDetails(analysis) {
  return [
    h("h3", "What made the difference, in the analyzer's opinion"),
    analysis.reason
      ? note(`Not analysed: ${analysis.reason}`)
      : [
          analysis.instruction && h("blockquote", analysis.instruction),
          h("p", analysis.explanation),
          bullets(
            analysis.suggestions.map((advice) => [
              advice.suggestion,
              " ",
              soft(`${advice.priority} priority. ${advice.expected_impact}`),
            ]),
          ),
        ],
  ];
}
