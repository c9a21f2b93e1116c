// What the overview opens with: the verdict, and what to do first.

const currentResults = (skill, kind) => resultsOf(skill, kind).filter((result) => !result.change);
const failedBenchmark = (skill) =>
  currentResults(skill, "benchmark").find((result) => result.row.conclusion.tone === "bad");
const toMend = (skill) => explanationsOf(skill).find(({ row }) => !row.outdated && row.to_change.length > 0);
const unappliedImprovement = (skill) =>
  skill.results.some(({ kind, run, change }) => {
    const { improved, applied, trim } = runs.get(run).improve ?? {};
    return kind === "improve" && !change && improved && !applied && !trim;
  });
const isError = (finding) => !finding.known && (finding.fails || finding.severity === "error");
const command = (words, path) =>
  `\`skillgauge ${words} ${/^[\w./@+-]+$/.test(path) ? path : `'${path.replaceAll("'", "'\\''")}'`}\``;
// Each reason why a skill needs work, with its words for one skill and for several.
const TROUBLES = [
  [(skill) => skill.score?.load_problem, "does not load", "do not load"],
  [(skill) => scoreOf(skill) != null && !skill.score.meets_gate, "scores too low to pass", "score too low to pass"],
  [(skill) => failsTriggers(skill), "fails its triggers", "fail their triggers"],
  [
    (skill) => skill.score?.meets_gate && skill.score.floors.some((id) => id !== "K1"),
    "has a fault that limits its score",
    "have a fault that limits their score",
  ],
  [
    (skill) => skill.score?.meets_gate && skill.score.findings.some(isError),
    "has an error in its files",
    "have an error in their files",
  ],
  [failedBenchmark, "fails its benchmark", "fail their benchmark"],
  [toMend, "has a wrong or ignored instruction", "have wrong or ignored instructions"],
  [(skill) => regressionOf(skill), "has got worse", "have got worse"],
];
const needsWork = (skill) => TROUBLES.some(([has]) => has(skill));

// Green only if everything was measured and is good. A run that the reader asked for has a say of its own.
function verdictOn(failing, errors, scored) {
  const asked = report.as_saved ? report.runs : [];
  const failed = asked.find((run) => run.conclusion.tone === "bad");
  const all = counted(report.skills.length, "skill");
  if (failing) return ["bad", `${integer(failing)} of ${all} ${failing > 1 ? "need" : "needs"} work`];
  if (errors) return ["bad", "The files around the skills need work"];
  if (failed) return ["bad", `Run ${failed.run} found a failure`];
  if (report.alarms.length) return ["warn", "No skill fails, but an alarm is open"];
  if (!scored.length) return ["plain", "No skill is scored"];
  if ([...asked, ...scored.map((skill) => skill.score)].some(({ conclusion }) => conclusion.tone === "warn"))
    return ["warn", "No skill fails, but some results are missing or in doubt"];
  return ["good", scored.length > 1 ? `All ${integer(scored.length)} skills pass` : "The skill passes"];
}

function verdictSection() {
  const { skills } = report;
  const [failing, errors] = [skills.filter(needsWork).length, report.findings.filter(isError).length];
  const scored = skills.filter((skill) => scoreOf(skill) != null);
  const lacking = scored.filter((skill) => skill.score.provisional).length;
  const causes = TROUBLES.flatMap(([has, one, several]) => {
    const count = skills.filter(has).length;
    return count ? `${failing > 1 ? `${integer(count)} ` : ""}${count > 1 ? several : one}` : [];
  });
  const [tone, headline] = verdictOn(failing, errors, scored);
  const run = report.as_saved && runs.size === 1 && report.runs[0];
  return h(
    `section.verdict.${tone}`,
    h("h2", `${SIGNS[tone]} ${headline}`),
    h(
      "p",
      causes.length > 0 && `${failing > 1 ? "Of those," : "It"} ${new Intl.ListFormat("en-GB").format(causes)}. `,
      errors > 0 && `There ${errors > 1 ? "are" : "is"} ${counted(errors, "error")} outside the skills. `,
      scored.length > 0 && `A skill needs a score of ${gates()}, which is called the gate. `,
      lacking > 0 && `Triggers are not fully measured for ${counted(lacking, "skill")}.`,
    ),
    run && h("p", conclusionBadge(run.conclusion), " In ", runLink(run.run), `: ${sentence(run.summary)}`),
  );
}

// One step for each cause, however many skills share it. What stops a skill from working comes before lost points.
function steps() {
  const losses = report.skills.flatMap((skill) =>
    (skill.score ? lossesOf(skill.score) : []).map((loss) => ({ ...loss, skill })),
  );
  const weight = (alike) => total(alike, (loss) => loss.points_lost);
  const lossSteps = (isChosen) =>
    [...Map.groupBy(losses.filter(isChosen), (loss) => loss.criterion).values()]
      .sort((a, b) => weight(b) - weight(a))
      .map(lossStep);
  const isUnloaded = (loss) => loss.skill.score.load_problem;
  const isGrave = (loss) => loss.floor || !loss.skill.score.meets_gate;
  const costs = (finding) =>
    finding.owner &&
    lossesOf(finding.owner.score).some((loss) => [finding.rule, finding.criterion].includes(loss.criterion));
  const others = newFindings().filter((finding) => !costs(finding) && finding.rule !== "description-dropped");
  const skillStep = (title, has, advice) => {
    const skills = report.skills.filter(has);
    return skills.length ? { title, skills, text: advice(skills[0]) } : [];
  };
  return [
    lossSteps(isUnloaded),
    (report.as_saved ? report.runs : []).flatMap(brokenStep),
    skillStep("Undo what made a skill worse", regressionOf, (skill) => sentence(regressionOf(skill).text)),
    byCause(others.filter((finding) => isError(finding) && !finding.owner)).map(findingStep),
    report.dropped.slice(0, 1).map(({ group, skills, of }) => ({
      title: "Shorten the descriptions",
      skills: [],
      text: `The list of skills is full, so the model gets no description for about ${skills.length} of the ${of} in ${group}. ${command("listing", report.root)} shows what to shorten.`,
    })),
    lossSteps((loss) => !isUnloaded(loss) && loss.floor),
    skillStep(
      "Look into a failed trigger run",
      (skill) => otherFailure(skill) && !skill.score?.floors.includes("K1"),
      (skill) => {
        const { row, model, run } = otherFailure(skill);
        return `It got ${tally(row.cases)} cases right on ${model}, in run ${run}, which its score does not count.`;
      },
    ),
    skillStep(
      "Find out why a benchmark fails",
      failedBenchmark,
      (skill) => `${command("explain", skill.path)} shows which instructions work.`,
    ),
    skillStep("Change the wrong or ignored instructions", toMend, (skill) => sentence(toMend(skill).row.headline)),
    skillStep(
      "Apply the proven improvement",
      unappliedImprovement,
      () => "Read the change on the Improve tab. To write it, run the same `improve` command again with `--apply`.",
    ),
    byCause(others.filter((finding) => isError(finding) && finding.owner)).map(findingStep),
    lossSteps((loss) => !isUnloaded(loss) && !loss.floor && isGrave(loss)),
    skillStep(
      "Measure whether the skills fire",
      (skill) => scoreOf(skill) != null && skill.score.provisional,
      () => `Run ${command("evaluate", report.root)}. For skills that have no test cases yet, add \`--quick\`.`,
    ),
    lossSteps((loss) => !isUnloaded(loss) && !isGrave(loss)),
    byCause(others.filter((finding) => !isError(finding) && finding.severity === "warning")).map(findingStep),
  ].flat();
}

const adviceOn = (problem, fix) => `${sentence(clipped(problem, 160))} ${sentence(fix)}`;

function lossStep(alike) {
  const worstFirst = alike.toSorted((a, b) => b.points_lost - a.points_lost);
  const [{ criterion, problem, fix, skill }] = worstFirst;
  const title = skill.score.load_problem
    ? "Make the skill load"
    : criterion === "K1"
      ? "Make the skill fire on the right prompts"
      : criterion in report.criteria
        ? `Meet the criterion “${report.criteria[criterion]}”`
        : ruleSummary(criterion) || criterion;
  return { title, skills: worstFirst.map((loss) => loss.skill), text: adviceOn(problem, fix) };
}

function brokenStep({ since }) {
  const broken = since?.cases.filter((row) => row.outcome === "broke") ?? [];
  if (!broken.length) return [];
  const text = `It broke ${counted(broken.length, "case")}, such as “${clipped(broken[0].name)}”: ${sentence(broken[0].detail)}`;
  return {
    title: "Mend what the change broke",
    skills: since.skills.flatMap(({ path }) => skillAt.get(path) ?? []),
    text,
  };
}

function findingStep(alike) {
  const [{ rule, severity, message, fix, file, owner }] = alike;
  const link = h("a", { href: addressOf("findings", { rule }) }, counted(alike.length, severity));
  const text = `${owner ? "" : `${shown(file)}: `}${adviceOn(message, fix)}`;
  return { title: ruleSummary(rule) || rule, skills: alike.flatMap((finding) => finding.owner ?? []), text, link };
}

function firstSteps() {
  const item = ({ title, skills, text, link }) => {
    const [first, ...others] = new Set(skills);
    const named = (skill) => skillLink(skill.path, skill.name);
    const more = () => bullets([first, ...others].map(named));
    return h(
      "li.item",
      h("b", withCode(title)),
      " ",
      h(
        "span",
        first && named(first),
        others.length > 0 && [" and ", drill(counted(others.length, "more skill"), title, more)],
        link && [first && ", ", link],
      ),
      h("p", withCode(text)),
    );
  };
  const [all, holder] = [steps(), h("ol.steps")];
  return all.length > 0 && section("Do these first", holder, paged(holder, all, item, 3));
}
