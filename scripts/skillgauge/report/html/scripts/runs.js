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
    isInRun || skill || isAboutOne ? title : `${title} in ${shown(run.target)}`,
    !isInRun &&
      note(
        "From ",
        runLink(run.run),
        ` on ${shown(run.target)}, ${moment(run.started_at)}`,
        run.model && `, with ${run.model}`,
        kind === "trigger" && run.mid_session && ". Each prompt was sent mid-session, after an opening exchange",
        ".",
      ),
    !isInRun && !isAboutOne && !skill && leftNotice(run),
    skill && run[kind].text_key && isStale(skill, run[kind]) && notice(CHANGED[kind]),
    !isInRun && isAboutOne && h("p", run.status !== "pass" && badge(run.status), " ", runSummary(run)),
    run.models.length ? modelDetails(kind, run, skill, details) : details(run, skill),
  );
}

function runSummary(run) {
  if (!run.no_verdict) return sentence(run.headline);
  return [sentence(run.no_verdict), " ", !run.compare && `${run.headline.replace(": inconclusive, ", ": ")}.`];
}

function leftNotice({ left }) {
  const name = (one, index) => [
    index > 0 && ", ",
    skillLink(one.path, one.name),
    one.urgent && " (changed or failing)",
  ];
  return (
    left.length > 0 &&
    notice(`--fit left out ${counted(left.length, "skill")}: `, left.map(name), ". Run it again to go on from there.")
  );
}

function runsPage() {
  const cells = (run) => [
    runLink(run.run),
    run.command,
    badge(run.status),
    [
      runSummary(run),
      note(shown(run.target), run.left.length > 0 && `; --fit left out ${counted(run.left.length, "skill")}`),
    ],
    moment(run.started_at),
  ];
  return [
    h("h1", "Runs"),
    runs.size
      ? h("section.runs", table(["Run", "Command", "Result", "Summary", "Started"], report.runs, cells))
      : notice("No run is saved yet. ", h("code", "skillgauge evaluate"), " makes one."),
  ];
}

function runPage(run) {
  const scored = report.skills.filter((skill) =>
    skill.trend.some((point) => point.run === run.run && point.score != null),
  );
  const scoreThen = (skill) => [
    skillLink(skill.path, skill.name),
    pointScore(skill.trend.find((point) => point.run === run.run)),
  ];
  return [
    h("h1", `Run ${run.run}: ${run.command} ${shown(run.target)}`),
    h("p", badge(run.status), " ", runSummary(run)),
    note(moment(run.started_at), run.spending && `. ${run.spending}`),
    run.omissions.map((text) => notice(text)),
    run.stopped && notice(`Stopped early: ${run.stopped}`),
    run.alarms.length > 0 &&
      section(
        "Alarms",
        run.alarms.map((alarm) => alarmNotice(alarm)),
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
