// Every finding, by cause: a rule at a level, the gravest and then the commonest first.

const LEVELS = ["error", "warning", "note"];
const hostTitle = (host) => report.hosts[host] ?? capital(host);
const ruleSummary = (rule) => report.rules[rule]?.[0] ?? "";
const hostsOf = ({ rule, hosts = [] }) => (report.rules[rule]?.[1] ? hosts : ["claude", ...hosts]);
const everyFinding = () => [
  ...report.findings,
  ...report.skills.flatMap((skill) => (skill.score?.findings ?? []).map((finding) => ({ ...finding, owner: skill }))),
];
const newFindings = () => everyFinding().filter((finding) => !finding.known);

function byCause(findings) {
  const causes = [...Map.groupBy(findings, ({ rule, severity }) => `${rule} ${severity}`).values()];
  return causes.sort((a, b) => LEVELS.indexOf(a[0].severity) - LEVELS.indexOf(b[0].severity) || b.length - a.length);
}

function findingsPage() {
  const [all, holder] = [everyFinding(), h("div.causes")];
  const fresh = all.filter((finding) => !finding.known);
  const present = (values, title = String) => [...new Set(values)].map((value) => [value, title(value)]);
  const levels = LEVELS.filter((level) => fresh.some((finding) => finding.severity === level));
  const baseline =
    fresh.length < all.length ? [["known", `Accepted in the baseline (${all.length - fresh.length})`]] : [];
  const menus = {
    rule: ["Rule", [["", "Every rule"], ...present(all.map((finding) => finding.rule).sort())]],
    level: ["Level", [["", "Every level"], ...present(levels, (level) => `${capital(level)}s`), ...baseline]],
    host: ["Host", [["", "Every host"], ...present(all.flatMap(hostsOf).sort(), hostTitle)]],
  };
  const words = ({ rule, message, file, owner }) =>
    [rule, ruleSummary(rule), message, shown(file), owner?.name].join(" ");
  const draw = ({ search, rule, level, host }) => {
    const among = level === "known" ? all.filter((finding) => finding.known) : fresh;
    const found = among.filter(
      (finding) =>
        ["", finding.rule].includes(rule) &&
        ["", "known", finding.severity].includes(level) &&
        ["", ...hostsOf(finding)].includes(host) &&
        hasWords(words(finding), search),
    );
    const causes = byCause(found);
    fill(
      holder,
      causes.map((alike) => causeItem(alike, causes.length === 1)),
      !found.length && note("No finding matches."),
    );
    return `${integer(found.length)} of ${counted(among.length, "finding")}`;
  };
  const about = { label: "Search findings", placeholder: "Search by skill, file or message", menus };
  return [
    h("h1", "Findings"),
    note(
      withCode(
        "A finding is a fault that shows in the files, without asking a model. `skillgauge lint --explain RULE` gives a rule's reason and an example.",
      ),
    ),
    all.length
      ? h("section", filterBar("findings", about, draw).bar, holder)
      : notice(
          report.skills.some((skill) => skill.score)
            ? "No fault was found in the files."
            : "No skill's files were checked.",
        ),
  ];
}

function causeItem(alike, isOpen) {
  const [{ severity, rule }] = alike;
  const skills = new Set(alike.flatMap((finding) => finding.owner ?? [])).size;
  const summary = [
    badge(severity, counted(alike.length, severity)),
    h("span", withCode(ruleSummary(rule))),
    h("code", rule),
    skills > 0 && soft(`in ${counted(skills, "skill")}`),
  ];
  return folded(summary, () => list(alike, findingItem, 20), isOpen);
}

function findingItem(finding) {
  const { owner, hosts = [] } = finding;
  return h(
    "div.item",
    h(
      "div.row",
      badge(finding.severity),
      owner && skillLink(owner.path, owner.name),
      h("code", finding.rule),
      hosts.length > 0 && soft(`in ${hostsOf(finding).map(hostTitle).join(", ")}`),
      finding.known && soft("accepted in the baseline"),
    ),
    placeDetails(finding, finding.message),
  );
}
