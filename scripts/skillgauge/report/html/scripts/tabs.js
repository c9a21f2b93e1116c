// The tabs that gather some kinds of result over all skills, and the one for hosts.

// A report of a path may hold a run for the sake of one skill, though later runs have replaced its other results.
const runsWith = (kind) =>
  report.runs.filter(
    (run) =>
      run[kind] &&
      (report.as_saved ||
        !KINDS_BY_SKILL.includes(kind) ||
        report.skills.some((skill) => skill.results.some((result) => result.kind === kind && result.run === run.run))),
  );

// Each part is some kinds of result, and the sentence that says how to get one where there is none.
function resultsPage(title, about, ...parts) {
  const count = total(
    parts.flatMap(([kinds]) => kinds),
    (kind) => runsWith(kind).length,
  );
  const item = (kind) => (run) =>
    folded([conclusionBadge(run.conclusion), h("b", shown(run.target)), soft(run.summary)], () =>
      resultBody(kind, run),
    );
  const drawn = (kind) =>
    count > 1 ? section(RESULTS[kind][0], list(runsWith(kind), item(kind))) : resultSection(kind, runsWith(kind)[0]);
  const part = ([kinds, how]) => {
    const found = kinds.filter((kind) => runsWith(kind).length);
    return found.length ? found.map(drawn) : notice(withCode(how));
  };
  return [h("h1", title), note(about), parts.map(part)];
}

const tasksPage = () =>
  resultsPage(
    "Tasks",
    "Whether the model does its tasks better with a skill, with one part of it, or with a new version.",
    [
      ["benchmark"],
      "No benchmark is in this report. `skillgauge benchmark SKILL` runs tasks with the skill and without it.",
    ],
    [
      ["parts"],
      "No part of a skill was tested. `skillgauge benchmark SKILL --without PART` shows what one section or file adds.",
    ],
    [["compare"], "No comparison is in this report. `skillgauge compare` runs tasks on two versions of a skill."],
  );

const explainPage = () =>
  resultsPage("Explain", "Which instructions of a skill work, which are ignored, and which are wrong.", [
    EXPLANATIONS,
    "No skill is explained in this report. `skillgauge explain SKILL` runs its tasks and checks each instruction.",
  ]);

const improvePage = () =>
  resultsPage(
    "Improve",
    "Proposed changes to the skills, and the evidence for each.",
    [
      ["improve", "refine"],
      "No change to the instructions is in this report. `skillgauge improve SKILL` searches for one and tests it.",
    ],
    [["tune"], "No change to a description is in this report. `skillgauge tune SKILL` searches for one and tests it."],
  );

function hostsPage() {
  const findings = newFindings();
  const elsewhere = report.runs.filter((run) => run.host !== "claude");
  const runsOn = (host) => report.runs.filter((run) => run.host.split(/, ?/).includes(host));
  const findingsOn = (host) => findings.filter((finding) => hostsOf(finding).includes(host));
  const hosts = Object.keys(report.hosts).filter((host) => runsOn(host).length || findingsOn(host).length);
  const cells = (host) => [
    hostTitle(host),
    findingsOn(host).length
      ? h("a", { href: addressOf("findings", { host }) }, counted(findingsOn(host).length, "finding"))
      : soft("none in this report"),
    runsOn(host).length ? runsOn(host).map((run, index) => [index > 0 && ", ", runLink(run.run)]) : soft(NOT_MEASURED),
  ];
  return [
    h("h1", "Hosts"),
    note(
      "A host is a program that loads skills, such as Claude Code, Codex or Copilot. Scores are always Claude Code's.",
    ),
    hosts.length > 0 && h("section.hosts", table(["Host", "Findings", "Runs"], hosts, cells)),
    !findings.some((finding) => finding.hosts?.length) &&
      note(withCode("To check the files for other hosts too, put `hosts: [claude, codex]` in skillgauge.yaml.")),
    elsewhere.length
      ? elsewhere.map((run) => Object.keys(RESULTS).map((kind) => run[kind] && resultSection(kind, run)))
      : notice(
          withCode(
            "No run on another host is in this report. `skillgauge trigger --host claude,codex` runs two side by side.",
          ),
        ),
    report.listings.map(listingSection),
  ];
}
