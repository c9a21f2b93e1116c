// Trigger results: the heat map, each skill's rates, and every case with its trials.

const MOST_UNFOLDED_ROWS = 20;
const GRID_COLUMNS = 10;
const WORST_FIRST = ["fail", "unmeasured", "pass"];
const SHARED =
  "Measured elsewhere, and read from .skillgauge/evidence.jsonl. It holds counts and failing prompts, and no trials.";
const worstFirst = (cases) => cases.toSorted((a, b) => WORST_FIRST.indexOf(a.status) - WORST_FIRST.indexOf(b.status));
const firedText = (fired) => fired.join(" then ") || "nothing";

function triggersPage() {
  const measured = runsWith("trigger");
  const shared = report.skills.filter((skill) => skill.score?.evidence.trigger?.shared);
  const cells = (skill) => [skillLink(skill.path, skill.name), triggerFigure(skill), triggerNotes(skill)];
  return [
    h("h1", "Triggers"),
    note("Whether each skill fires on the prompts that are meant for it, and stays quiet on the others."),
    measured.map((run) => resultSection("trigger", run)),
    runsWith("first_look").map((run) => resultSection("first_look", run)),
    shared.length > 0 &&
      section("Shared evidence", note(SHARED), table(["Skill", "Cases right", "Evidence"], shared, cells)),
    !measured.length &&
      !shared.length &&
      notice("Not measured. ", h("code", "skillgauge trigger"), " shows which skill fires for each prompt."),
    report.listings.map(listingSection),
  ];
}

function triggerDetails(run, skill) {
  const { trigger } = run;
  const rows = skill ? [trigger.rowAt.get(skill.path)] : trigger.skills.filter((row) => row.status);
  const cases = skill ? casesOf(run, rows[0]) : trigger.cases;
  const failing = cases.filter((testCase) => testCase.status === "fail");
  const unmeasured = cases.filter((testCase) => testCase.status === "unmeasured");
  return [
    warningNotices(trigger),
    !skill && changeNotices(rows),
    !skill && heatMap(cases),
    failing.length > 0 && [h("h3", "Failing prompts"), caseList(failing, 20)],
    unmeasured.length > 0 && [h("h3", "Not measured"), caseList(unmeasured, 5)],
    h("h3", "Rates"),
    ratesTable(run, skill),
    note(
      "Accuracy is the share of cases that went right. Recall is how often the skill fired when it should. Precision is how often it was right to fire when it did.",
    ),
    folded(`All ${counted(cases.length, "case")}`, () => caseList(cases)),
    !skill && skippedPrompts(trigger.skipped),
  ];
}

const skippedPrompts = (skipped) =>
  skipped.length > 0 &&
  folded(`${skipped.length} skipped`, () => table(["Prompt", "Reason"], skipped, (row) => [row.prompt, row.reason]));

function changeNotices(rows) {
  return Object.entries({ stale: "Changed since this run", gone: "Gone since this run" }).map(([change, lead]) => {
    const names = rows.filter((row) => row.change === change).map((row) => row.name);
    return names.length > 0 && notice(`${lead}: ${names.join(", ")}.`);
  });
}

const RATES = {
  accuracy: ["Each of its cases, by the first trial.", () => true],
  recall: [
    "Each case that should fire it, by the first trial.",
    (testCase) => testCase.isOwn && testCase.should_trigger,
  ],
  precision: [
    "The first trials that it should and did take, and those that it took wrongly.",
    (testCase) => (testCase.isOwn && testCase.should_trigger) === (testCase.status === "pass"),
  ],
};

function casesFigure(run, row) {
  const figure = tally({ ...row.cases, unmeasured: 0 });
  return casesDrill(run, row, figure, row.cases.unmeasured > 0 && soft(` +${row.cases.unmeasured} not measured`));
}

function casesDrill(run, row, figure, aside) {
  return drill([figure, aside], `${nameAt(row.path, row.name)}: ${figure} trigger cases right`, () => [
    note(
      "Its own cases, those that expect no skill, and any that it took from a sibling. A case passes if most of its trials were right.",
    ),
    caseList(casesOf(run, row)),
  ]);
}

function rateDrill(run, row, figure, name) {
  const [meaning, counts] = RATES[name];
  const cells = ({ prompt, expected, status, trials }) => [
    prompt,
    badge(status === "pass" ? "right" : "wrong"),
    expected,
    firedText(trials[0].fired),
  ];
  return drill(figure, `${nameAt(row.path, row.name)}: ${name} ${figure}`, () => {
    const measured = casesOf(run, row, { firstTrials: true }).filter(({ status }) => status !== "unmeasured");
    return [note(meaning), table(["Prompt", "Trial", "Expected", "Fired"], worstFirst(measured.filter(counts)), cells)];
  });
}

// On a skill's own page, the table has only that skill's row.
function ratesTable(run, skill) {
  const { rates_table: rates, rowAt } = run.trigger;
  const rows = rates.rows.filter(([name]) => !skill || name.ref[1] === skill.path);
  const refs = {
    cases: (figure, path) => casesDrill(run, rowAt.get(path), figure),
    rate: (figure, path, name) => rateDrill(run, rowAt.get(path), figure, name),
  };
  return resultTable({ ...rates, rows }, refs);
}

function otherWork({ read, refused, ending, reply }) {
  const looked = read ? `; used: ${read.join(", ")}` : "";
  const tried = refused.length ? `; refused: ${refused.join(", ")}` : "";
  return `${looked}${tried}; ${ending === "turn-limit" ? "ran out of turns" : `answered "${reply}"`}`;
}

function caseDetails(testCase) {
  const trialCells = (trial) => [
    badge(trial.right ? "right" : "wrong"),
    [firedText(trial.fired), trial.instead && soft(otherWork(trial.instead))],
    trial.model,
    trial.reused ? "in an earlier run" : "in this run",
  ];
  return [
    note(
      h("code", shown(testCase.source)),
      testCase.alternatives && `. Also right: ${testCase.alternatives.join(", ")}`,
    ),
    (testCase.history || testCase.history_calls) && opening(testCase.prompt, testCase),
    testCase.trials.length
      ? table(["Trial", "Fired", "Model", "Made"], testCase.trials, trialCells)
      : note("No trial finished."),
  ];
}

function caseList(cases, size) {
  const item = (testCase) =>
    folded(
      [
        badge(testCase.status),
        h("span", testCase.prompt),
        testCase.history?.length > 0 && soft(`after “${clipped(testCase.history.at(-1).text)}”;`),
        soft(testCase.failure ?? testCase.reason ?? `expected ${testCase.expected}`),
      ],
      () => caseDetails(testCase),
    );
  return cases.length ? list(worstFirst(cases), item, size) : note("No case.");
}

function heatMap(cases) {
  if (cases.every((testCase) => testCase.status === "unmeasured")) return false;
  const rows = Map.groupBy(cases, (testCase) => testCase.expected);
  const isClean = (name) => rows.get(name).every((testCase) => testCase.status === "pass");
  const names = inHeatOrder(rows.keys());
  const clean = names.length > MOST_UNFOLDED_ROWS ? names.filter(isClean) : [];
  const open = clean.length ? names.filter((name) => !isClean(name)) : names;
  return [
    h("h3", "Expected against fired"),
    open.length > 0 && heatTable(open, rows),
    clean.length > 0 && folded(`${counted(clean.length, "row")} with no failure`, () => heatTable(clean, rows)),
    note(
      "Counts of cases: ✓ right, ✕ wrong, ! not measured. A deeper shade is a larger share of its row. A prompt that two skills took is under the first.",
    ),
  ];
}

function inHeatOrder(names) {
  const place = (name) => ["none", NOT_MEASURED].indexOf(name);
  return [...new Set(names)].sort(
    (a, b) => place(a) - place(b) || a.replace(/^not /, "").localeCompare(b.replace(/^not /, "")),
  );
}

// A grid, or where that would hide cells off the edge, each row with only the cells that it has.
function heatTable(names, rows) {
  const firedIn = (expected) => inHeatOrder(expected.flatMap((name) => rows.get(name).map((row) => row.filed_under)));
  const columns = firedIn(names);
  const isGrid = columns.length <= Math.min(GRID_COLUMNS, innerWidth / 100);
  const cell = (expected, fired) =>
    WORST_FIRST.map((status) => {
      const same = rows
        .get(expected)
        .filter((testCase) => testCase.filed_under === fired && testCase.status === status);
      const title = `Expected ${expected}, ${status === "unmeasured" ? NOT_MEASURED : `fired ${fired}`}`;
      const outcome = { fail: ", wrong", pass: ", right", unmeasured: "" }[status];
      return (
        same.length > 0 &&
        drill(`${SIGNS[toneOf(status)]} ${same.length}${isGrid ? "" : ` ${fired}`}`, title, () => caseList(same), {
          class: `drill ${toneOf(status)}`,
          style: { "--heat": `${12 + (38 * same.length) / rows.get(expected).length}%` },
          "aria-label": `${title}: ${counted(same.length, "case")}${outcome}`,
        })
      );
    });
  const row = (name) =>
    h(
      "tr",
      h("th", { scope: "row" }, name),
      isGrid
        ? columns.map((fired) => h("td", cell(name, fired)))
        : h(
            "td",
            firedIn([name]).map((fired) => cell(name, fired)),
          ),
    );
  const heads = isGrid ? ["Expected\u00a0↓ Fired\u00a0→", ...columns] : ["Expected", "Fired"];
  const head = h(
    "tr",
    heads.map((name) => h("th", { scope: "col" }, name)),
  );
  return h("div.scroll", h(isGrid ? "table.heat" : "table.heat.sparse", h("thead", head), h("tbody", names.map(row))));
}
