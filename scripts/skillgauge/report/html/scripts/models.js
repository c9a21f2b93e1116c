// Several models or hosts in one run: side by side, and then each as if it had run alone.

function modelDetails(kind, run, skill, details) {
  const alone = (own) =>
    folded([conclusionBadge(own.conclusion), h("b", own.name), !skill && soft(own.summary)], () => [
      own.stopped && notice(`Stopped early: ${own.stopped}`),
      details(own, skill),
    ]);
  const hasSkill = (own) => !skill || (own[kind].rowAt?.has(skill.path) ?? true);
  const [overall, cases] = run.model_tables;
  const names = new Map(run[kind].skills?.map((row) => [row.name, row.path]));
  const ownName = skill && run[kind].rowAt?.get(skill.path)?.name;
  const isOwn = ([{ text }]) => !skill || text === ownName || !(names.has(text) || text === "All cases");
  return [
    overall && h("div.models", resultTable({ ...overall, rows: overall.rows.filter(isOwn) })),
    cases && (kind in CASES_ON ? casesAcross(kind, run, skill, cases.note) : resultTable(cases)),
    h("h3", run.joins_hosts ? "Each host" : "Each model"),
    run.models.filter(hasSkill).map(alone),
  ];
}

const caseKey = ({ source, prompt, expected, name }) => JSON.stringify([source, prompt, expected, name]);
const skippedOn = (own) => (row) => ({
  ...row,
  own,
  outcome: "skipped",
  cell: badge("unmeasured", "skipped"),
  open: () => note(row.reason),
});

function triggerCasesOn(own) {
  const shownCase = (row) => {
    const right = `${row.trials.filter((trial) => trial.right).length}/${row.trials.length}`;
    const figure = row.status === "fail" ? `${right}, ${firedText(row.fired)} fired` : right;
    const cell = [badge(row.status), row.status !== "unmeasured" && ` ${figure}`];
    return { ...row, own, outcome: row.status, cell, open: () => caseDetails(row) };
  };
  return [...own.trigger.cases.map(shownCase), ...own.trigger.skipped.map(skippedOn(own))];
}

function tasksOn(own) {
  const { skills, skipped } = own.benchmark ?? own.parts;
  const shownTask =
    ({ path, name }) =>
    (task) => {
      const cell = task.difference == null ? badge("unmeasured") : passRates(task);
      return { ...task, path, skill: name, own, outcome: task.difference, cell, open: () => sideBySide(own, task) };
    };
  return [...skills.flatMap((row) => row.cases.map(shownTask(row))), ...skipped.map(skippedOn(own))];
}

const CASES_ON = { trigger: triggerCasesOn, benchmark: tasksOn, parts: tasksOn };

// The cases on which models differ or, for hosts, every case. Each has its whole prompt, and opens its trials.
function casesAcross(kind, run, skill, legend) {
  const differing = new Set(run.differences.map(caseKey));
  const name = skill && run[kind].rowAt.get(skill.path).name;
  const isOwn = (row) =>
    !skill || row.path === skill.path || row.fired?.includes(name) || (!row.path && row.skill === name);
  const agree = (results) => new Set(results.map((row) => row.outcome)).size === 1;
  const rows = [...Map.groupBy(run.models.flatMap(CASES_ON[kind]), (row) => caseKey(row) + (row.scene ?? "")).values()]
    .filter((results) => results.some(isOwn) && (run.joins_hosts || differing.has(caseKey(results[0]))))
    .sort((a, b) => agree(a) - agree(b));
  const cells = (results) => {
    const [first] = results;
    const title = first.name ?? first.prompt;
    const details = () => results.map((row) => [h("h3", row.own.name), row.open()]);
    return [
      [
        drill(title, clipped(title), details),
        " ",
        soft(first.skill && first.name ? first.skill : `expected ${first.expected}`),
      ],
      ...run.models.map((own) => results.find((row) => row.own === own)?.cell ?? "–"),
    ];
  };
  const title = rows.length ? `The models differ on ${counted(rows.length, "case")}` : "No difference found";
  return [
    h("h3", run.joins_hosts ? "Each case" : title),
    rows.length > 0 && h("div.models.across", table(["Case", ...run.models.map((own) => own.name)], rows, cells)),
    note(legend),
  ];
}
