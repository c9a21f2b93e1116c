// The saved runs, and which view draws each kind of result.

const RESULTS = {
  trigger: ["Which skill fires", triggerDetails],
  benchmark: ["With and without the skill", benchmarkList],
  compare: ["Blind comparison", compareDetails],
  tune: ["Tuning the description", tuneDetails],
  refine: ["Refining the text", refineDetails],
  profile: ["Six axes", profileDetails],
  usage: ["Use in real conversations", usageDetails],
};

const CHANGED = {
  compare: "Today's SKILL.md is not the new version of this run.",
  profile: "SKILL.md has changed since this run.",
};

function resultSection(kind, run, skill, { isInRun = false } = {}) {
  const [title, details] = RESULTS[kind];
  const isAboutOne = kind !== "trigger" && kind !== "benchmark";
  return section(
    title,
    !isInRun &&
      note(
        "From ",
        runLink(run.run),
        ` on ${shown(run.target)}, ${moment(run.started_at)}`,
        run.model && `, with ${run.model}`,
        ".",
      ),
    skill && run[kind].text_key && isStale(skill, run[kind]) && notice(CHANGED[kind]),
    !isInRun && isAboutOne && h("p", run.status !== "pass" && badge(run.status), " ", sentence(run.headline)),
    run.models.length ? modelDetails(kind, run, skill, details) : details(run, skill),
  );
}

function runsPage() {
  const cells = (run) => [
    runLink(run.run),
    run.command,
    badge(run.status),
    [sentence(run.headline), note(shown(run.target))],
    moment(run.started_at),
  ];
  return [
    h("h1", "Runs"),
    runs.size
      ? h("section", table(["Run", "Command", "Result", "Summary", "Started"], report.runs, cells))
      : notice("No run is saved yet. ", h("code", "skillgauge evaluate"), " makes one."),
  ];
}

function runPage(run) {
  const scored = report.skills.filter((skill) =>
    skill.trend.some((point) => point.run === run.run && point.score != null),
  );
  const scoreThen = (skill) => [
    skillLink(skill.path, skill.name),
    whole(skill.trend.find((point) => point.run === run.run).score),
  ];
  return [
    h("h1", `Run ${run.run}: ${run.command} ${shown(run.target)}`),
    h("p", badge(run.status), " ", sentence(run.headline)),
    note(moment(run.started_at), run.spending && `. ${run.spending}`),
    run.stopped && notice(`Stopped early: ${run.stopped}`),
    run.alarms.length > 0 &&
      section(
        "Alarms",
        run.alarms.map((alarm) => [notice(alarm.text), bullets(alarm.details)]),
      ),
    run.not_measured.length > 0 &&
      section(
        "Not measured",
        bullets(run.not_measured.map((gap) => `${capital(gap.what)} of ${gap.skills.join(", ")}: ${gap.reason}`)),
      ),
    scored.length > 0 && section("Scores in this run", table(["Skill", "Score"], scored, scoreThen)),
    Object.keys(RESULTS).map((kind) => run[kind] && resultSection(kind, run, null, { isInRun: true })),
  ];
}
