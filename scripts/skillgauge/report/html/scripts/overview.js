// Every skill in one table, to sort and filter.

const stateWord = (evidence) => (evidence.state === "fresh" ? "measured" : evidence.state);
const hasEvidence = (state) => (skill) =>
  Object.values(skill.score?.evidence ?? {}).some((one) => one?.state === state);
const scoreOf = (skill) => (skill.score && !skill.score.load_problem ? skill.score.score : null);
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
  Skill: { key: (skill) => skill.name.toLowerCase(), cell: (skill) => skillLink(skill.path, skill.name) },
  Score: { key: (skill) => (skill.score?.load_problem ? -1 : scoreOf(skill)), cell: scoreCell },
  Triggers: {
    key: triggerShare,
    cell: (skill) => h("div.gauge", h("span", evidenceBadge(skill, "trigger")), triggerFigure(skill)),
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
  const legend = `The line marks ${report.target_score}. A striped bar is provisional: its triggers are not fully measured. Stale evidence is about an earlier text; aged evidence, about another model, Claude Code or set of siblings.`;
  return [
    h("h1", report.title),
    note(
      `${counted(report.skills.length, "skill")} and ${counted(runs.size, "saved run")}. Choose an underlined figure to see what lies behind it.`,
    ),
    summaryTiles(update),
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
  const filtering = (filter, more) => {
    const count = report.skills.filter(FILTERS[filter]).length;
    const figure = h("button.drill", { type: "button", onclick: () => update({ filter }) }, integer(count));
    return tile(filter, scored.length ? (count ? figure : "0") : "–", more);
  };
  const gates = [...new Set(scored.map((skill) => skill.gate))].join(" or ");
  const latest = report.runs.find((run) => run.trigger);
  const cases =
    latest &&
    drill(tally({ ...latest.trigger.summary, unmeasured: 0 }), "Trigger cases", () => caseList(latest.trigger.cases));
  const unmeasured = latest?.trigger.summary.unmeasured ? `; ${latest.trigger.summary.unmeasured} unmeasured` : "";
  return h(
    "div.tiles",
    filtering(
      "Below the gate",
      scored.length ? `of ${counted(scored.length, "skill")}; the gate is ${gates}` : "no skill is scored",
    ),
    tile("Trigger cases right", cases ?? "–", latest ? ["in ", runLink(latest.run), unmeasured] : NOT_MEASURED),
    filtering("Provisional", "triggers not fully measured"),
    filtering("Stale evidence", "changed since measured"),
  );
}

function firstFixes() {
  const rows = report.skills.flatMap((skill) => (skill.score?.improvements ?? []).map((one) => ({ skill, ...one })));
  rows.sort((a, b) => b.floor - a.floor || b.points_lost - a.points_lost);
  const item = (one) =>
    h(
      "div.item",
      h(
        "div.row",
        lossBadge(one),
        skillLink(one.skill.path, one.skill.name),
        soft(report.criteria[one.criterion] ?? one.criterion),
      ),
      h("p", sentence(one.problem), " ", sentence(one.fix)),
    );
  return rows.length > 0 && section("Fix these first", list(rows, item, 5));
}

function scoreCell(skill) {
  const { score } = skill;
  if (scoreOf(skill) == null) return score ? badge("does not load") : soft("not scored");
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
  if (!evidence) return soft(skill.score ? "user-invoked" : "unknown");
  const shared = evidence.shared && [" ", soft(`shared ${evidence.measured_at.slice(0, 10)}, ${evidence.model}`)];
  return [badge(stateWord(evidence)), shared];
}

function triggerShare(skill) {
  const cases = resultOf(skill, "trigger")?.row.cases;
  return cases && cases.passed + cases.failed ? cases.passed / (cases.passed + cases.failed) : null;
}

function triggerFigure(skill) {
  const found = resultOf(skill, "trigger");
  return (
    found &&
    drill(tally(found.row.cases), `${skill.name}: trigger cases`, () => caseList(casesOf(found.run, found.row)))
  );
}

function upliftCell(skill) {
  const found = resultOf(skill, "benchmark");
  if (found?.row.uplift.mean == null) return soft(NOT_MEASURED);
  return h("div.gauge", upliftFigure(found), upliftBadge(skill, found.row));
}

const upliftBadge = (skill, row) => badge(isStale(skill, row) ? "stale" : row.uplift.verdict);

function upliftFigure({ run, row }) {
  return drill(points(row.uplift.mean), `${row.name}: with and without`, () => benchmarkDetails(run, row));
}
