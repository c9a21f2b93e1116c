// Every skill in one table, to sort and filter.

const stateWord = (evidence) => (evidence.state === "fresh" ? "measured" : evidence.state);
const hasEvidence = (state) => (skill) =>
  Object.values(skill.score?.evidence ?? {}).some((evidence) => evidence?.state === state);
const scoreOf = (skill) => (skill.score && !skill.score.load_problem ? skill.score.score : null);
const componentKind = (skill) => ["command", "agent"].find((kind) => resultsOf(skill, "trigger")[0]?.row.kind === kind);
const failsTriggers = (skill) =>
  skill.score?.floors.includes("K1") ||
  resultsOf(skill, "trigger").some((result) => !result.is_basis && result.row.conclusion.tone === "bad");
const regressionOf = (skill) => skill.alarms.find((alarm) => alarm.kind === "regression");
const FILTERS = {
  "All skills": () => true,
  "Below the gate": (skill) => skill.score && !skill.score.meets_gate,
  "Failing triggers": failsTriggers,
  Provisional: (skill) => skill.score?.provisional,
  "Stale evidence": (skill) =>
    hasEvidence("stale")(skill) ||
    skill.results.some((result) => ["trigger", "benchmark"].includes(result.kind) && result.change) ||
    explanationsOf(skill).some((result) => result.row.outdated),
  "Missing evidence": hasEvidence("missing"),
};
const COLUMNS = {
  Skill: {
    key: (skill) => skill.name.toLowerCase(),
    cell: (skill) => [skillLink(skill.path, skill.name), regressionOf(skill) && [" ", badge("regression")]],
  },
  Score: { key: (skill) => (skill.score?.load_problem ? -1 : scoreOf(skill)), cell: scoreCell },
  Triggers: { key: triggerShare, cell: (skill) => [triggerFigure(skill), " ", triggerNotes(skill)] },
  Judged: { key: (skill) => skill.score?.evidence.judge.state, cell: (skill) => evidenceBadge(skill, "judge") },
  Uplift: {
    key: (skill) => resultsOf(skill, "benchmark").find((result) => result.row.uplift)?.row.uplift.mean,
    cell: upliftCell,
  },
};
const view = { search: "", filter: "All skills", column: "Score", direction: 1 };

function overviewPage() {
  const holder = h("div.skills");
  const count = h("span.soft", { role: "status" });
  const update = (change) => {
    Object.assign(view, change);
    const skills = chosenSkills();
    select.value = view.filter;
    fill(count, `${integer(skills.length)} of ${counted(report.skills.length, "skill")}`);
    const heads = Object.keys(COLUMNS).map((name) => sortingHead(name, update));
    fill(
      holder,
      table(heads, skills, (skill) => Object.values(COLUMNS).map((column) => column.cell(skill))),
    );
    if (change.column) holder.querySelector("[aria-sort] button").focus();
  };
  const oninput = (event) => update({ search: event.target.value });
  const search = h("input", {
    type: "search",
    placeholder: "Filter by name or path",
    "aria-label": "Filter skills",
    value: view.search,
    oninput,
  });
  const options = Object.keys(FILTERS).map((name) => h("option", name));
  const select = h("select", { "aria-label": "Show", onchange: () => update({ filter: select.value }) }, options);
  update({});
  const others = report.skills.filter(componentKind).length;
  const outside = report.findings.length > 0 && section("Outside the skills", list(report.findings, findingItem));
  const isOutsideFirst = report.findings.some((finding) => finding.fails || finding.severity === "error");
  const legend = `The line marks the gate, ${gates()}. A striped bar is provisional: its triggers are not fully measured. Stale evidence is about an earlier text; aged evidence, about another model, Claude Code or set of siblings.`;
  return [
    h("h1", report.title),
    note(
      `${counted(report.skills.length - others, "skill")}${others ? `, ${others} ${others > 1 ? "commands or agents" : "command or agent"},` : ""} and ${counted(runs.size, "saved run")}. Choose an underlined figure to see what lies behind it.`,
    ),
    summaryTiles(update),
    report.skills
      .filter(regressionOf)
      .map((skill) =>
        h(
          "p.notice.bad",
          h("b", "Open alarm: "),
          skillLink(skill.path, skill.name),
          " regressed in ",
          runLink(regressionOf(skill).open_since),
          ".",
        ),
      ),
    report.alarms.map(openAlarm),
    isOutsideFirst && outside,
    ...report.omissions.map((text) => note(text)),
    h("section", h("div.row", search, select, count), holder, note(legend)),
    firstFixes(),
    explainedSection(),
    overlapSection(report.overlaps),
    !isOutsideFirst && outside,
    report.automatic.rows.length > 0 && section(report.automatic.title, resultTable({ ...report.automatic, title: "" })),
  ];
}

function chosenSkills() {
  const { key } = COLUMNS[view.column];
  const words = view.search.trim().toLowerCase();
  const order = (a, b) => (a == null) - (b == null) || view.direction * ((a > b) - (a < b));
  return report.skills
    .filter(
      (skill) => FILTERS[view.filter](skill) && `${skill.name} ${shown(skill.path)}`.toLowerCase().includes(words),
    )
    .sort((a, b) => order(key(a), key(b)) || a.name.localeCompare(b.name));
}

function sortingHead(name, update) {
  const isSorted = view.column === name;
  const onclick = () => update({ column: name, direction: isSorted ? -view.direction : 1 });
  const order = isSorted && (view.direction > 0 ? "ascending" : "descending");
  return h("th", { scope: "col", "aria-sort": order }, h("button", { type: "button", onclick }, name));
}

const gates = () =>
  [...new Set(report.skills.flatMap((skill) => skill.gate ?? []))].join(" or ") || report.target_score;

function summaryTiles(update) {
  const scored = report.skills.filter((skill) => skill.score);
  const hasResult = (skill) =>
    skill.score?.evidence.trigger?.cases || resultsOf(skill, "trigger").some((result) => result.row.has_rates);
  const filtering = (filter, label, more, among = scored, otherwise = "no skill is scored") => {
    const count = among.filter(FILTERS[filter]).length;
    const figure = h("button.drill", { type: "button", onclick: () => update({ filter }) }, integer(count));
    return among.length
      ? tile(label, [count ? figure : "0", soft(` of ${integer(among.length)}`)], more)
      : tile(label, "–", otherwise);
  };
  const measured = report.skills.filter(hasResult);
  return h(
    "div.tiles",
    filtering("Below the gate", "Skills below the gate", `they score under ${gates()}`),
    filtering("Failing triggers", "Skills that fail their triggers", "of those measured", measured, NOT_MEASURED),
    filtering("Provisional", "Skills with a provisional score", "their triggers are not fully measured"),
    filtering("Stale evidence", "Skills with stale evidence", "changed since they were measured"),
  );
}

function firstFixes() {
  const rows = report.skills.flatMap((skill) =>
    (skill.score ? lossesOf(skill.score) : []).map((loss) => ({ skill, ...loss })),
  );
  rows.sort((a, b) => b.floor - a.floor || b.points_lost - a.points_lost);
  const item = (loss) =>
    h(
      "div.item",
      h(
        "div.row",
        lossBadge(loss, loss.skill),
        skillLink(loss.skill.path, loss.skill.name),
        soft(report.criteria[loss.criterion] ?? loss.criterion),
      ),
      h("p", sentence(loss.problem), " ", sentence(loss.fix)),
    );
  return rows.length > 0 && section("Fix these first", list(rows, item, 5));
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
  if (!evidence) return skill.score ? soft("user-invoked") : kind === "judge" && soft("–");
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
  const title = `${nameAt(row.path, row.name)}: with and without`;
  return row.uplift && drill(points(row.uplift.mean), title, () => benchmarkDetails(own, row));
}
