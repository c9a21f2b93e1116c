// The embedded data, and the joins between its parts.

const report = JSON.parse(document.getElementById("data").textContent);
const runs = new Map(report.runs.map((run) => [run.run, run]));
const skillAt = new Map(report.skills.map((skill) => [skill.path, skill]));
const EXPLANATIONS = ["explain", "explain_real"];
// The kinds of result that have a row for each skill.
const KINDS_BY_SKILL = ["trigger", "benchmark", "parts", ...EXPLANATIONS];
let outputs;

function outputOf(trial) {
  outputs ??= JSON.parse(document.getElementById("outputs").textContent);
  return outputs[trial.output];
}

for (const run of report.runs.flatMap((run) => [run, ...run.models])) {
  for (const kind of KINDS_BY_SKILL) {
    if (run[kind]) run[kind].rowAt = new Map(run[kind].skills.map((row) => [row.path, row]));
  }
}

// With several models or hosts, each has a run of its own inside the whole.
const runOn = (whole, id) => whole.models.find((run) => run.run === id) ?? whole;

// A skill's results of one kind, latest first, each with its model's own run and the skill's row in that.
function resultsOf(skill, kind) {
  return skill.results
    .filter((result) => result.kind === kind)
    .map((result) => {
      const own = runOn(runs.get(result.run), result.own_run);
      return { ...result, own, row: own[kind].rowAt.get(skill.path) };
    });
}

// The cases behind a skill's figure, each with the status and trials that it has for that skill.
function casesOf(run, row, { firstTrials = false } = {}) {
  const counted = row[firstTrials ? "counted_first_trials" : "counted_cases"];
  const byStatus = { fail: counted.failed, unmeasured: counted.unmeasured, pass: counted.passed };
  const statuses = new Map(Object.entries(byStatus).flatMap(([status, places]) => places.map((at) => [at, status])));
  return run.trigger.cases.flatMap((testCase, at) => {
    if (!statuses.has(at)) return [];
    const [status, isOwn] = [statuses.get(at), testCase.path === row.path];
    const trials = testCase.trials
      .filter((trial) => testCase.path || trial.group === row.group)
      .slice(0, firstTrials ? 1 : undefined)
      .map((trial) => (testCase.path ? trial : { ...trial, right: !trial.fired.includes(row.name) }));
    return { ...testCase, status, trials, isOwn, failure: status === "fail" ? testCase.failure : null };
  });
}

// The run whose --fit had no room for a skill, unless a later one has measured it.
function leftBy(skill, kind) {
  const isLeft = (run) => run[kind] && run.left.some((left) => left.path === skill.path);
  const isMeasured = (run) => ["pass", "fail"].includes(run[kind]?.rowAt.get(skill.path)?.status);
  const run = report.runs.find((run) => isMeasured(run) || isLeft(run));
  return run && !isMeasured(run) && run;
}
