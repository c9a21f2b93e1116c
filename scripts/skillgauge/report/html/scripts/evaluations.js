// What `evaluate --since` and `evaluate --quick` add to a run.

const WORST_TONE_FIRST = ["bad", "warn", "good", "plain"];

function sinceDetails(run, skill) {
  const { commit, changed, gaps, cases } = run.since;
  const trialsOf = ({ kind, name, source, path }) => {
    const isSame = (other) => other.source === source && (kind === "task" ? other.name : other.prompt) === name;
    const found = (kind === "task" ? run.benchmark?.rowAt.get(path) : run.trigger)?.cases.find(isSame);
    return found && (() => (kind === "task" ? sideBySide(run, found) : caseDetails(found)));
  };
  const item = (row) =>
    folded(
      [conclusionBadge({ label: row.cell.text, tone: row.cell.tone }), h("span", row.name), soft(row.detail)],
      trialsOf(row) || (() => note(h("code", shown(row.source)), ". This run does not hold its trials.")),
    );
  const rank = (row) => WORST_TONE_FIRST.indexOf(row.cell.tone);
  const own = cases.filter((row) => !skill || row.path === skill.path).sort((a, b) => rank(a) - rank(b));
  const ran = Object.entries({ "trigger case": run.since.triggers, task: run.since.tasks }).filter(
    ([, part]) => part.due,
  );
  return [
    h("p", `Since commit ${commit.slice(0, 10)}, `, changed ? `this changed: ${changed}` : "no skill has changed."),
    ran.map(([noun, { measured, due }]) =>
      note(`Measured ${measured} of the ${counted(due, noun)} that the change could affect.`),
    ),
    changeNotices(run.trigger?.skills.filter((row) => !skill || row.path === skill.path) ?? []),
    gaps && notice(h("b", "Not checked: "), withCode(gaps)),
    own.length
      ? list(own, item, 20)
      : ran.some(([, part]) => part.measured) && h("p", "No case that was measured broke."),
  ];
}

function firstLookDetails({ first_look: look, target }, skill) {
  const cases = look.cases.filter((testCase) => !skill || testCase.path === skill.path);
  const next = look.files.length
    ? `They are saved in ${look.files.map(shown).join(", ")}. Correct any wrong label, and then run ${command("evaluate", target)}.`
    : `${command("cases draft", target)} writes enough cases for a verdict.`;
  return [
    note(
      "A model wrote and labelled these prompts, and each ran once. So a miss is a lead to check, and counts in no score.",
    ),
    caseList(cases, 20),
    !skill && skippedPrompts(look.skipped),
    note(withCode(next)),
  ];
}

const EVALUATED = {
  since: (run, skill) => [...run.since.skills, ...run.since.cases].some((row) => row.path === skill.path),
  first_look: (run, skill) => run.first_look.cases.some((testCase) => testCase.path === skill.path),
};

// The latest result of each of the two kinds, or with --run and --html all of them.
function evaluationSections(skill) {
  return Object.entries(EVALUATED).flatMap(([kind, concerns]) =>
    report.runs
      .filter((run) => run[kind] && (!skill || concerns(run, skill)))
      .slice(0, report.as_saved ? undefined : 1)
      .map((run) => resultSection(kind, run, skill)),
  );
}
