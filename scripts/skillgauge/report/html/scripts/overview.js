// The first page: the verdict, what to do first, and every skill in one table to sort and filter.

const stateWord = (evidence) => (evidence.state === "fresh" ? "measured" : evidence.state);
const hasEvidence = (state) => (skill) =>
  Object.values(skill.score?.evidence ?? {}).some((evidence) => evidence?.state === state);
const scoreOf = (skill) => (skill.score && !skill.score.load_problem ? skill.score.score : null);
const componentKind = (skill) => ["command", "agent"].find((kind) => resultsOf(skill, "trigger")[0]?.row.kind === kind);
const otherFailure = (skill) =>
  resultsOf(skill, "trigger").find((result) => !result.is_basis && result.row.conclusion.tone === "bad");
const failsTriggers = (skill) => skill.score?.floors.includes("K1") || otherFailure(skill);
const regressionOf = (skill) => skill.alarms.find((alarm) => alarm.kind === "regression");
const FILTERS = {
  "All skills": () => true,
  "Need work": (skill) => needsWork(skill),
  "Below the gate": (skill) => skill.score && !skill.score.meets_gate,
  "Failing triggers": failsTriggers,
  "Triggers not measured": (skill) => skill.score?.provisional,
  "Out of date": (skill) =>
    hasEvidence("stale")(skill) ||
    skill.results.some((result) => ["trigger", "benchmark"].includes(result.kind) && result.change) ||
    explanationsOf(skill).some((result) => result.row.outdated),
  "Something not measured": hasEvidence("missing"),
};
const COLUMNS = {
  Skill: {
    key: (skill) => skill.name.toLowerCase(),
    cell: (skill, search) => [
      skillLink(skill.path, skill.name),
      regressionOf(skill) && [" ", badge("regression")],
      !hasWords(nameAndPath(skill), search) && h("div.soft", matchIn(skill.description, search)),
    ],
  },
  Score: { key: (skill) => (skill.score?.load_problem ? -1 : scoreOf(skill)), cell: scoreCell },
  Triggers: { key: triggerShare, cell: (skill) => [triggerFigure(skill), " ", triggerNotes(skill)] },
  Judged: { key: (skill) => skill.score?.evidence.judge.state, cell: (skill) => evidenceBadge(skill, "judge") },
  Uplift: {
    key: (skill) => resultsOf(skill, "benchmark").find((result) => result.row.uplift)?.row.uplift.mean,
    cell: upliftCell,
  },
};
const nameAndPath = (skill) => `${skill.name} ${shown(skill.path)}`;

// The part of a description that a search found.
function matchIn(description, search) {
  const places = folding(search)
    .trim()
    .split(/\s+/)
    .map((word) => folding(description).indexOf(word));
  const start = Math.max(0, Math.max(...places) - 40);
  return `${start ? "…" : ""}${clipped(description.slice(start).toWellFormed(), 120)}`;
}

function overviewPage() {
  const holder = h("div.skills");
  const draw = (view, change) => {
    const skills = chosenSkills(view);
    const heads = Object.keys(COLUMNS).map((name) => sortingHead(name, view, (sorting) => update(sorting)));
    const cells = (skill) => Object.values(COLUMNS).map((column) => column.cell(skill, view.search));
    fill(holder, skills.length ? table(heads, skills, cells) : note("No skill matches."));
    if (change.column) holder.querySelector("[aria-sort] button")?.focus();
    return `${integer(skills.length)} of ${counted(report.skills.length, "skill")}`;
  };
  const about = {
    label: "Filter skills",
    placeholder: "Search names, paths and descriptions",
    menus: { filter: ["Show", Object.keys(FILTERS).map((name) => [name, name])] },
    others: { column: "Score", order: "ascending" },
  };
  const { bar, update } = filterBar("skills", about, draw);
  const skills = section("Every skill", bar, holder, folded("How to read this table", tableLegend));
  const choose = (filter) => {
    update({ filter, search: "" });
    goTo(skills);
  };
  const others = report.skills.filter(componentKind).length;
  const outside = report.findings.length > 0 && section("Outside the skills", list(report.findings, findingItem, 5));
  const isOutsideFirst = report.findings.some(isError);
  const alarm = (skill) =>
    h(
      "p.notice.bad",
      h("b", "Open alarm: "),
      skillLink(skill.path, skill.name),
      " got worse in ",
      runLink(regressionOf(skill).open_since),
      ".",
    );
  return [
    h("h1", report.title),
    verdictSection(),
    firstSteps(),
    report.skills.filter(regressionOf).map(alarm),
    report.alarms.map(openAlarm),
    report.as_saved && evaluationSections(),
    summaryTiles(choose),
    note(
      `This report holds ${counted(report.skills.length - others, "skill")}${others ? `, ${others} ${others > 1 ? "commands or agents" : "command or agent"},` : ""} and ${counted(runs.size, "saved run")}. Choose an underlined figure to see what lies behind it.`,
    ),
    isOutsideFirst && outside,
    ...report.omissions.map((text) => note(withCode(text))),
    skills,
    !report.as_saved && evaluationSections(),
    explainedSection(),
    overlapSection(report.overlaps),
    !isOutsideFirst && outside,
    report.automatic.rows.length > 0 &&
      section(report.automatic.title, resultTable({ ...report.automatic, title: "" })),
  ];
}

const tableLegend = () =>
  bullets([
    `Score is out of 100. The line marks the gate, ${gates()}, which is the score that a skill needs to pass. A striped bar means that its triggers are not fully measured.`,
    "Triggers counts the test prompts on which the skill fired when it should, and stayed quiet when it should not.",
    "Judged says whether a model has reviewed the skill's text.",
    "Uplift is how many percentage points more of a task's checks pass with the skill than without it.",
    "“Out of date” means that the skill has changed since it was measured.",
    "“Older set-up” means that it was measured with another model, version or set of sibling skills.",
  ]);

function chosenSkills({ search, filter, column, order }) {
  const { key } = Object.hasOwn(COLUMNS, column) ? COLUMNS[column] : COLUMNS.Score;
  const direction = order === "ascending" ? 1 : -1;
  const compare = (a, b) => (a == null) - (b == null) || direction * ((a > b) - (a < b));
  return report.skills
    .filter((skill) => FILTERS[filter](skill) && hasWords(`${nameAndPath(skill)} ${skill.description}`, search))
    .sort((a, b) => compare(key(a), key(b)) || a.name.localeCompare(b.name));
}

function sortingHead(name, view, update) {
  const order = view.column === name && view.order;
  const onclick = () => update({ column: name, order: order === "ascending" ? "descending" : "ascending" });
  return h("th", { scope: "col", "aria-sort": order }, h("button", { type: "button", onclick }, name));
}

const gates = () =>
  [...new Set(report.skills.flatMap((skill) => skill.gate ?? []))].join(" or ") || report.target_score;

function summaryTiles(choose) {
  const scored = report.skills.filter((skill) => skill.score);
  const hasResult = (skill) =>
    skill.score?.evidence.trigger?.cases || resultsOf(skill, "trigger").some((result) => result.row.has_rates);
  const filtering = (filter, label, more, among = scored, otherwise = "no skill is scored") => {
    const count = among.filter(FILTERS[filter]).length;
    const figure = h("button.drill", { type: "button", onclick: () => choose(filter) }, integer(count));
    return among.length
      ? tile(label, [count ? figure : "0", soft(` of ${integer(among.length)}`)], more)
      : tile(label, "–", otherwise);
  };
  const measured = report.skills.filter(hasResult);
  return h(
    "div.tiles",
    filtering("Below the gate", "Skills below the gate", `they score under ${gates()}`),
    filtering("Failing triggers", "Failing their triggers", "of those measured", measured, NOT_MEASURED),
    filtering("Triggers not measured", "Triggers not measured", "or measured only in part"),
    filtering("Out of date", "Results out of date", "changed since they were measured"),
    tile(
      "Findings in the files",
      h("a.drill", { href: "#findings" }, integer(newFindings().length)),
      `from ${counted(new Set(newFindings().map((finding) => finding.rule)).size, "rule")}`,
    ),
  );
}

function scoreCell(skill) {
  const { score } = skill;
  if (scoreOf(skill) == null)
    return score
      ? [badge("does not load"), note(sentence(score.load_problem))]
      : soft(componentKind(skill) ? `${componentKind(skill)}s have no score` : "not scored");
  return h("div.gauge", scoreFigure(skill), scoreBar(skill));
}

function scoreFigure(skill) {
  return drill(whole(skill.score.score), `${skill.name}: where the points went`, () => lossDetails(skill));
}

function scoreBar({ score, gate }) {
  const tone = `${score.conclusion.tone}${score.provisional ? ".provisional" : ""}`;
  return [track({ to: score.score, mark: gate, tone }), conclusionBadge(score.conclusion)];
}

function evidenceBadge(skill, kind) {
  const evidence = skill.score?.evidence[kind];
  if (!evidence) return skill.score ? soft("only users start it") : kind === "judge" && soft("–");
  const shared = evidence.shared && h("div.soft", `shared ${evidence.measured_at.slice(0, 10)}, ${evidence.model}`);
  return [badge(stateWord(evidence)), shared];
}

function leftNote(skill, kind) {
  const run = leftBy(skill, kind);
  return run && h("div.soft", "left out by --fit in ", runLink(run.run));
}

function triggerShare(skill) {
  const cases = skill.score?.evidence.trigger?.cases;
  return measuredIn(cases) ? cases.passed / measuredIn(cases) : null;
}

// The trigger result that the score rests on. It opens its cases, where a run in this file has them.
function triggerFigure(skill) {
  const evidence = skill.score?.evidence.trigger;
  const basis = resultsOf(skill, "trigger").find((result) => result.is_basis);
  if (basis) return casesFigure(basis.own, basis.row);
  if (!evidence?.cases) return null;
  return drill(tally(evidence.cases), `${skill.name}: ${tally(evidence.cases)} trigger cases right`, () => [
    note(evidence.shared ? SHARED : "The run that has its trials is not in this file."),
    note(`On ${evidence.model}, ${moment(evidence.measured_at)}.`),
    evidence.failed_prompts?.length > 0 && [h("h3", "Failing prompts"), bullets(evidence.failed_prompts)],
  ]);
}

// What goes with that figure: whether it fails, its state and model, then each result that the score does not count.
function triggerNotes(skill, { withDate = false } = {}) {
  const evidence = skill.score?.evidence.trigger;
  const other = (result) =>
    h(
      "div.other",
      conclusionBadge(result.row.conclusion),
      " ",
      result.row.has_rates && casesFigure(result.own, result.row),
      " ",
      origin(result),
    );
  return [
    skill.score?.floors.includes("K1") && [badge("fail"), " "],
    evidenceBadge(skill, "trigger"),
    evidence?.cases &&
      !evidence.shared &&
      h("div.soft", `on ${evidence.model}`, evidence.mid_session && ", mid-session"),
    withDate && evidence?.measured_at && !evidence.shared && h("div", moment(evidence.measured_at)),
    resultsOf(skill, "trigger")
      .filter((result) => !result.is_basis && !result.is_outweighed)
      .map(other),
    leftNote(skill, "trigger"),
  ];
}

const origin = ({ model, conditions, run }) =>
  soft(
    model && `on ${model}, `,
    conditions.map((condition) => `${condition}, `),
    runLink(run),
  );

function upliftCell(skill) {
  const results = resultsOf(skill, "benchmark");
  return [results.length ? results.map(upliftResult) : soft(NOT_MEASURED), leftNote(skill, "benchmark")];
}

function upliftResult(result) {
  return h("div", h("div.gauge", upliftFigure(result), conclusionBadge(result.row.conclusion)), upliftNotes(result));
}

function upliftNotes(result) {
  const { reason } = result.row.conclusion;
  return [reason && h("div.soft", sentence(reason)), h("div", origin(result))];
}

function upliftFigure({ own, row }) {
  const title = `${nameAt(row.path, row.name)}: with the skill and without it`;
  return row.uplift && drill(points(row.uplift.mean), title, () => benchmarkDetails(own, row));
}
