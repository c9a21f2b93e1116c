// Trigger results: the heat map, each skill's rates, and every case with its trials.

const GRID_COLUMNS = 24;
const WORST_FIRST = ["fail", "unmeasured", "pass"];
const firedText = (fired) => fired.join(" then ") || "nothing";

function triggersPage() {
  const measured = report.runs.filter((run) => run.trigger);
  return [
    h("h1", "Triggers"),
    measured.length
      ? measured.map((run) => resultSection("trigger", run))
      : notice("Not measured. ", h("code", "skillgauge trigger"), " shows which skill fires for each prompt."),
    report.listings.map(listingSection),
  ];
}

function triggerDetails(run, skill) {
  const { trigger } = run;
  const rows = skill ? [trigger.rowAt.get(skill.path)] : trigger.skills.filter((row) => row.status);
  const cases = skill ? casesOf(run, rows[0]) : trigger.cases;
  const failing = cases.filter((one) => one.status === "fail");
  const unmeasured = cases.filter((one) => one.status === "unmeasured");
  return [
    trigger.warnings.map((text) => notice(text)),
    !skill && heatMap(cases),
    failing.length > 0 && [h("h3", "Failing prompts"), caseList(failing, 20)],
    unmeasured.length > 0 && [h("h3", "Not measured"), caseList(unmeasured, 5)],
    h("h3", "Rates"),
    table(["Skill", "Cases", "Accuracy", "Recall", "Precision"], rows, (row) => rateCells(run, row)),
    note(
      `A skill needs ${percent(trigger.threshold)} of its cases and ${percent(trigger.least_recall)} of its positive ones, each by majority. The rates count each case's first trial, with a 95% interval from five cases up.`,
    ),
    folded(`All ${counted(cases.length, "case")}`, () => caseList(cases)),
    !skill &&
      trigger.skipped.length > 0 &&
      folded(`${trigger.skipped.length} skipped`, () =>
        table(["Prompt", "Reason"], trigger.skipped, (one) => [one.prompt, one.reason]),
      ),
  ];
}

function rateCells(run, row) {
  const figure = (label, title, keep = () => true) =>
    drill(label, `${row.name}: ${title}`, () => caseList(casesOf(run, row).filter(keep)));
  const rate = (name, keep) => {
    const { hits, total, low, high } = row[name];
    return total
      ? [figure(`${hits}/${total}`, name, keep), low != null && soft(` ${percent(low)} to ${percent(high)}`)]
      : soft(name === "precision" && row.accuracy.total ? "never fired" : NOT_MEASURED);
  };
  return [
    skillLink(row.path, row.name),
    [badge(row.status), " ", figure(tally(row.cases), "trigger cases")],
    rate("accuracy"),
    rate("recall", (one) => one.path === row.path && one.should_trigger),
    rate("precision", (one) => one.trials[0]?.fired.includes(row.name)),
  ];
}

function otherWork({ read, refused, ending, reply }) {
  const looked = read ? `; used: ${read.join(", ")}` : "";
  const tried = refused.length ? `; refused: ${refused.join(", ")}` : "";
  return `${looked}${tried}; ${ending === "turn-limit" ? "ran out of turns" : `answered "${reply}"`}`;
}

function caseList(cases, size) {
  const trialCells = (trial) => [
    badge(trial.right ? "right" : "wrong"),
    [firedText(trial.fired), trial.instead && soft(otherWork(trial.instead))],
    trial.model,
    trial.reused ? "reused" : "made in this run",
  ];
  const item = (one) =>
    folded(
      [badge(one.status), h("span", one.prompt), soft(one.failure ?? one.reason ?? `expected ${one.expected}`)],
      () => [
        note(h("code", shown(one.source)), one.alternatives && `. Also right: ${one.alternatives.join(", ")}`),
        one.history && conversation([...one.history, { role: "user", text: one.prompt }]),
        one.trials.length
          ? table(["Trial", "Fired", "Model", "Origin"], one.trials, trialCells)
          : note("No trial finished."),
      ],
    );
  const sorted = cases.toSorted((a, b) => WORST_FIRST.indexOf(a.status) - WORST_FIRST.indexOf(b.status));
  return cases.length ? list(sorted, item, size) : note("No case.");
}

function heatMap(cases) {
  const measured = cases.filter((one) => one.status !== "unmeasured");
  if (!measured.length) return false;
  const firedIn = (one) => one.fired.at(-1) ?? "none";
  const inOrder = (names) =>
    [...new Set(names)].sort(
      (a, b) => (a === "none") - (b === "none") || a.replace(/^not /, "").localeCompare(b.replace(/^not /, "")),
    );
  const byExpected = Map.groupBy(measured, (one) => one.expected);
  const cell = (expected, fired) => {
    const same = byExpected.get(expected).filter((one) => firedIn(one) === fired);
    if (!same.length) return false;
    const tone = same.some((one) => one.status === "fail") ? "bad" : "good";
    const title = `Expected ${expected}, fired ${fired}`;
    const style = { "--heat": `${12 + (38 * same.length) / byExpected.get(expected).length}%` };
    const label = `${title}: ${counted(same.length, "case")}, ${tone === "bad" ? "wrong" : "right"}`;
    return drill(`${SIGNS[tone]} ${same.length}`, title, () => caseList(same), {
      class: `drill ${tone}`,
      style,
      "aria-label": label,
    });
  };
  let [expected, fired] = [inOrder(byExpected.keys()), inOrder(measured.map(firedIn))];
  const isCut = Math.max(expected.length, fired.length) > GRID_COLUMNS;
  if (isCut) {
    const failures = (name) => byExpected.get(name).filter((one) => one.status === "fail").length;
    expected = inOrder(expected.sort((a, b) => failures(b) - failures(a)).slice(0, GRID_COLUMNS / 2));
    fired = inOrder(expected.flatMap((name) => byExpected.get(name).map(firedIn)));
  }
  const head = h(
    "tr",
    h("th", "Expected\u00a0↓ Fired\u00a0→"),
    fired.map((name) => h("th", { scope: "col" }, name)),
  );
  const row = (name) =>
    h(
      "tr",
      h("th", { scope: "row" }, name),
      fired.map((other) => h("td", cell(name, other))),
    );
  return [
    h("h3", "Expected against fired"),
    h("div.scroll", h("table.heat", h("thead", head), h("tbody", expected.map(row)))),
    note(
      "✓ right, ✕ wrong. A deeper shade is a larger share of its row. Unmeasured cases are left out.",
      isCut && ` These are the ${expected.length} rows of ${integer(byExpected.size)} with the most failures.`,
    ),
  ];
}
