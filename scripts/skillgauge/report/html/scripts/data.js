// The embedded data, and the joins between its parts.

const report = JSON.parse(document.getElementById("data").textContent);
const runs = new Map(report.runs.map((run) => [run.run, run]));
const skillAt = new Map(report.skills.map((skill) => [skill.path, skill]));
let outputs;

function outputOf(trial) {
  outputs ??= JSON.parse(document.getElementById("outputs").textContent);
  return outputs[trial.output];
}

for (const run of report.runs.flatMap((run) => [run, ...run.models])) {
  for (const kind of ["trigger", "benchmark"]) {
    if (run[kind]) run[kind].rowAt = new Map(run[kind].skills.map((row) => [row.path, row]));
  }
}

// With several models, a skill's row is the worst model's, whose cases are embedded only once.
for (const run of report.runs.filter((run) => run.benchmark && run.models.length)) {
  for (const row of run.benchmark.skills) {
    row.cases = run.models.find((one) => one.name === row.model).benchmark.rowAt.get(row.path).cases;
  }
}

// A skill's latest trigger or benchmark result that measured something, or else its latest.
function resultOf(skill, kind) {
  const found = skill.results
    .filter((result) => result.kind === kind)
    .map((result) => ({ run: runs.get(result.run), row: runs.get(result.run)[kind].rowAt.get(skill.path) }));
  return found.find((one) => one.row.status !== "unmeasured") ?? found[0];
}

// Whether SKILL.md has changed since a result was measured.
const isStale = (skill, row) => Boolean(skill.score) && skill.score.text_key !== row.text_key;

// The cases that name a skill, those that it fired on, and those that expect nothing of its plugin.
function casesOf(run, row) {
  return run.trigger.cases.filter(
    (one) =>
      one.path === row.path ||
      one.trials.some((trial) => trial.fired.includes(row.name) || (!one.path && trial.group === row.group)),
  );
}
