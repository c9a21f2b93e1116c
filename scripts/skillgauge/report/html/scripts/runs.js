// The saved runs, and which view draws each kind of result.

const RESULTS = {
  since: ["What the change did", sinceDetails],
  first_look: ["A first look, on drafted prompts", firstLookDetails],
  trigger: ["Which skill fires", triggerDetails],
  benchmark: ["With and without the skill", benchmarkList],
  parts: ["With and without a part of the skill", benchmarkList],
  explain: ["Instructions in task runs", explainList],
  explain_real: ["Instructions in real use", explainList],
  compare: ["Blind comparison", compareDetails],
  improve: ["Improving the instructions", improveDetails],
  tune: ["Tuning the description", tuneDetails],
  refine: ["Refining the text", refineDetails],
  profile: ["Six axes", profileDetails],
  usage: ["Use in real conversations", usageDetails],
};

function changeNotice(kind, change) {
  if (change === "gone") return notice("The skill is gone.");
  if (kind === "compare") return notice("Today's SKILL.md is not the new version of this run.");
  return notice(`${kind === "trigger" ? "The skill or its cases have" : "SKILL.md has"} changed since this run.`);
}

function resultSection(kind, run, skill, { isInRun = false } = {}) {
  const [title] = RESULTS[kind];
  const hasOthers = skill?.results.some((result) => result.kind === kind && result.run !== run.run);
  const where = hasOthers
    ? `run ${run.run}`
    : !(isInRun || skill) && KINDS_BY_SKILL.includes(kind) && shown(run.target);
  return section(where ? `${title} in ${where}` : title, resultBody(kind, run, skill, isInRun));
}

function resultBody(kind, run, skill, isInRun) {
  const [, details] = RESULTS[kind];
  const results = skill?.results.filter((result) => result.kind === kind && result.run === run.run) ?? [];
  const change = results.find((result) => result.change)?.change;
  const isCounted = results.some((result) => result.is_basis);
  const isAboutOne = !KINDS_BY_SKILL.includes(kind);
  return [
    !isInRun &&
      note(
        "From ",
        runLink(run.run),
        ` on ${shown(run.target)}, ${moment(run.started_at)}`,
        run.model && kind !== "explain_real" && `, with ${run.model}`,
        kind === "trigger" && run.mid_session && ". Each prompt was sent mid-session, after an opening exchange",
        ".",
        skill?.score && kind === "trigger" && ` The score ${isCounted ? "rests" : "does not rest"} on this run.`,
      ),
    !isInRun && (isAboutOne || !skill) && leftNotice(run),
    EXPLANATIONS.includes(kind) ? explainNotices(kind, run, skill) : change && changeNotice(kind, change),
    !isInRun &&
      isAboutOne &&
      !(kind in EVALUATED) &&
      h("p", conclusionBadge(run.conclusion), " ", sentence(run.summary)),
    run.models.length && !(kind in EVALUATED) ? modelDetails(kind, run, skill, details) : details(run, skill),
  ];
}

function leftNotice({ left, how_to_go_on }) {
  const name = (skill, index) => [
    index > 0 && ", ",
    skillLink(skill.path, skill.name),
    skill.urgent && " (changed or failing)",
  ];
  return (
    left.length > 0 && notice(`--fit left out ${counted(left.length, "skill")}: `, left.map(name), `. ${how_to_go_on}`)
  );
}

function runsPage() {
  return [
    h("h1", "Runs"),
    runs.size
      ? h("section.runs", resultTable(report.runs_table))
      : notice("No run is saved yet. ", h("code", "skillgauge evaluate"), " makes one."),
  ];
}

function runPage(run) {
  const scored = report.skills.filter((skill) =>
    skill.trend.some((point) => point.id === run.run && point.score != null),
  );
  const scoreThen = (skill) => [
    skillLink(skill.path, skill.name),
    pointScore(skill.trend.find((point) => point.id === run.run)),
  ];
  const resultIn = (kind) => run[kind] && resultSection(kind, run, null, { isInRun: true });
  return [
    h("h1", `Run ${run.run}: ${run.command} ${shown(run.target)}`),
    h("p", conclusionBadge(run.conclusion), " ", sentence(run.summary)),
    note(moment(run.started_at), run.spending && `. ${run.spending}`),
    run.omissions.map((text) => notice(withCode(text))),
    run.stopped && notice(`Stopped early: ${run.stopped}`),
    run.alarms.length > 0 &&
      section(
        "Alarms",
        run.alarms.map((alarm) => alarmNotice(alarm)),
      ),
    run.findings.length > 0 && section("Outside the skills", list(run.findings, findingItem)),
    run.not_measured.length > 0 &&
      section(
        "Not measured",
        bullets(run.not_measured.map((gap) => `${capital(gap.what)} of ${gap.skills.join(", ")}: ${gap.reason}`)),
      ),
    Object.keys(EVALUATED).map(resultIn),
    scored.length > 0 && section("Scores in this run", table(["Skill", "Score"], scored, scoreThen)),
    Object.keys(RESULTS).map((kind) => !(kind in EVALUATED) && resultIn(kind)),
  ];
}
