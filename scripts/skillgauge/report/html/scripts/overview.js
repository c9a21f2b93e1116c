// Every skill in one table, to sort and filter.

const stateWord = (evidence) => (evidence.state === "fresh" ? "measured" : evidence.state);
const hasEvidence = (state) => (skill) =>
  Object.values(skill.score?.evidence ?? {}).some((one) => one?.state === state);
const scoreOf = (skill) => (skill.score && !skill.score.load_problem ? skill.score.score : null);
const componentKind = (skill) => ["command", "agent"].find((kind) => resultOf(skill, "trigger")?.row.kind === kind);
const regressionOf = (skill) => skill.alarms.find((one) => one.kind === "regression");
const FILTERS = {
  "All skills": () => true,
  "Below the gate": (skill) => skill.score && !skill.score.meets_gate,
  Provisional: (skill) => skill.score?.provisional,
  "Stale evidence": (skill) => {
    const benchmark = resultOf(skill, "benchmark");
    return hasEvidence("stale")(skill) || (benchmark && isStale(skill, benchmark.row));
  },
  "Missing evidence": hasEvidence("missing"),
};
const COLUMNS = {
  Skill: {
    key: (skill) => skill.name.toLowerCase(),
    cell: (skill) => [skillLink(skill.path, skill.name), regressionOf(skill) && [" ", badge("regression")]],
  },
  Score: { key: (skill) => (skill.score?.load_problem ? -1 : scoreOf(skill)), cell: scoreCell },
  Triggers: {
    key: triggerShare,
    cell: (skill) => [triggerFigure(skill), " ", evidenceBadge(skill, "trigger"), leftNote(skill, "trigger")],
  },
  Judged: { key: (skill) => skill.score?.evidence.judge.state, cell: (skill) => evidenceBadge(skill, "judge") },
  Uplift: { key: (skill) => resultOf(skill, "benchmark")?.row.uplift.mean, cell: upliftCell },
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
  const legend = `The line marks ${report.target_score}. A striped bar is provisional: its triggers are not fully measured. Stale evidence is about an earlier text; aged evidence, about another model, Claude Code or set of siblings.`;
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
          runLink(regressionOf(skill).since_run),
          ".",
        ),
      ),
    ...report.omissions.map((text) => note(text)),
    h("section", h("div.row", search, select, count), holder, note(legend)),
    firstFixes(),
    overlapSection(report.overlaps),
    report.findings.length > 0 && section("Outside the skills", list(report.findings, findingItem)),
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

function summaryTiles(update) {
  const scored = report.skills.filter((skill) => skill.score);
  const filtering = (filter, label, more) => {
    const count = report.skills.filter(FILTERS[filter]).length;
    const figure = h("button.drill", { type: "button", onclick: () => update({ filter }) }, integer(count));
    return scored.length
      ? tile(label, [count ? figure : "0", soft(` of ${integer(scored.length)}`)], more)
      : tile(label, "–", "no skill is scored");
  };
  const gates = [...new Set(scored.map((skill) => skill.gate))].join(" or ");
  return h(
    "div.tiles",
    filtering("Below the gate", "Skills below the gate", `they score under ${gates}`),
    triggerTile(),
    filtering("Provisional", "Skills with a provisional score", "their triggers are not fully measured"),
    filtering("Stale evidence", "Skills with stale evidence", "changed since they were measured"),
  );
}

// Each case once, from the latest run that measured it.
function triggerTile() {
  const current = currentTriggerRuns().filter((run) => measuredIn(run.trigger.summary));
  if (!current.length) return tile("Trigger cases right", "–", "no run here measured any");
  const byCase = Map.groupBy(
    current.flatMap((run) => run.trigger.cases),
    (one) => JSON.stringify([one.path ?? one.source.replace(/:\d+$/, ""), one.prompt, one.scene, one.should_trigger]),
  );
  const cases = [...byCase.values()].map((same) => same.find((one) => one.status !== "unmeasured") ?? same[0]);
  const having = (status) => cases.filter((one) => one.status === status).length;
  const figure = tally({ passed: having("pass"), failed: having("fail") });
  return tile(
    "Trigger cases right",
    drill(figure, `${figure} trigger cases right`, () => caseList(cases.filter((one) => one.status !== "unmeasured"))),
    [
      current.length > 1 ? `in the ${current.length} latest runs` : ["in ", runLink(current[0].run)],
      having("unmeasured") > 0 && `; ${having("unmeasured")} more unmeasured`,
    ],
  );
}

function firstFixes() {
  const rows = report.skills.flatMap((skill) =>
    (skill.score ? lossesOf(skill.score) : []).map((one) => ({ skill, ...one })),
  );
  rows.sort((a, b) => b.floor - a.floor || b.points_lost - a.points_lost);
  const item = (one) =>
    h(
      "div.item",
      h(
        "div.row",
        lossBadge(one, one.skill),
        skillLink(one.skill.path, one.skill.name),
        soft(report.criteria[one.criterion] ?? one.criterion),
      ),
      h("p", sentence(one.problem), " ", sentence(one.fix)),
    );
  return rows.length > 0 && section("Fix these first", list(rows, item, 5));
}

function scoreCell(skill) {
  const { score } = skill;
  if (scoreOf(skill) == null)
    return score
      ? [badge("does not load"), note(sentence(score.load_problem))]
      : soft(componentKind(skill) ? `${componentKind(skill)}s have no score` : "not scored");
  return h("div.gauge", scoreFigure(skill), scoreBar(score));
}

function scoreFigure(skill) {
  return drill(whole(skill.score.score), `${skill.name}: where the points went`, () => lossDetails(skill));
}

function scoreBar(score) {
  const tone = `${score.meets_gate ? "good" : "bad"}${score.provisional ? ".provisional" : ""}`;
  return [
    track({ to: score.score, mark: report.target_score, tone }),
    score.meets_gate
      ? badge(score.provisional ? "provisional" : "pass")
      : badge("fail", score.provisional ? "below, provisional" : "below"),
  ];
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

// The evidence that a score rests on, where no run in this file has it.
function evidenceAlone(skill) {
  const evidence = skill.score?.evidence.trigger;
  return evidence?.cases && (evidence.shared || !measuredIn(resultOf(skill, "trigger")?.row.cases)) ? evidence : null;
}

function triggerShare(skill) {
  const cases = (evidenceAlone(skill) ?? resultOf(skill, "trigger")?.row)?.cases;
  return measuredIn(cases) ? cases.passed / measuredIn(cases) : null;
}

function triggerFigure(skill) {
  const [evidence, found] = [evidenceAlone(skill), resultOf(skill, "trigger")];
  if (!evidence) return measuredIn(found?.row.cases) ? casesFigure(found.run, found.row) : null;
  return drill(tally(evidence.cases), `${skill.name}: ${tally(evidence.cases)} trigger cases right`, () => [
    note(evidence.shared ? SHARED : "The run that has its trials is not in this file."),
    note(`On ${evidence.model}, ${moment(evidence.measured_at)}.`),
    evidence.failed_prompts?.length > 0 && [h("h3", "Failing prompts"), bullets(evidence.failed_prompts)],
  ]);
}

function upliftCell(skill) {
  const found = resultOf(skill, "benchmark");
  if (found?.row.uplift.mean == null) return [soft(NOT_MEASURED), leftNote(skill, "benchmark")];
  const { verdict, cases } = found.row.uplift;
  const isOpen = verdict === "inconclusive" && !isStale(skill, found.row);
  return [
    h("div.gauge", upliftFigure(found), upliftBadge(skill, found.row)),
    isOpen && h("div.soft", `inconclusive over ${counted(cases, "case")}`),
    leftNote(skill, "benchmark"),
  ];
}

const upliftBadge = (skill, row) => badge(isStale(skill, row) ? "stale" : row.uplift.verdict);

function upliftFigure({ run, row }) {
  return drill(points(row.uplift.mean), `${nameAt(row.path, row.name)}: with and without`, () =>
    benchmarkDetails(run, row),
  );
}
