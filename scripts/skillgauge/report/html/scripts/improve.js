// A run of `improve`: the sealed test, the change and the candidates.

const PARTS = { training: "used to find edits", choosing: "used to pick the best candidate" };

function improveDetails(run) {
  const { improve } = run;
  const proposal = (label, index) =>
    drill(label, `${label}: the edits`, () => candidateDetails(improve.candidates[index]));
  return [
    warningNotices(improve),
    bullets(improve.findings),
    improve.tests.map((test) => sealedDetails(run, test)),
    !improve.tests.length &&
      note(`The final test on unseen cases ${improve.result ? "had no candidate to try" : "has no result"}.`),
    changeDetails(improve),
    improve.trim
      ? improve.candidates.length > 0 && h("p", proposal("The proposed trim", 0))
      : resultTable(improve.candidates_table, { edits: proposal }),
    improve.seen.length > 0 &&
      folded(`The best candidate on the ${counted(improve.seen.length, "case")} that the search saw`, () =>
        comparedCases(run, improve.seen),
      ),
  ];
}

function sealedDetails(run, { model, sealed, cuts_table, cases }) {
  const [mean, low, high] = [sealed.mean, sealed.low, sealed.high].map(points);
  const bounds = run.improve.trim ? "spans its one-sided 90% bounds" : "is its 95% interval";
  return h(
    "div.sealed",
    h("h3", `The final test on unseen cases, on ${model}`),
    changeScale(sealed, run.conclusion.tone),
    note(`The dot is the mean change, ${mean} points. The bar ${bounds}, ${low} to ${high}.`),
    resultTable(cuts_table),
    h("h4", "Unseen cases, least gain first"),
    comparedCases(run, cases),
  );
}

function comparedCases(run, cases) {
  const gain = (task) => (task.reason ? null : task.after - task.before);
  const summary = (task) => [
    h("b", task.name),
    task.reason ? badge("unmeasured", "not counted") : h("span", `${points(gain(task))} points`),
    hinderedBadge(task),
    task.drafted && badge("drafted"),
    task.part !== "sealed" && badge(task.part, PARTS[task.part]),
    soft(task.reason ?? `${percent(task.before)} to ${percent(task.after)}`),
  ];
  const leastFirst = cases.toSorted((a, b) => (gain(a) ?? 2) - (gain(b) ?? 2));
  return list(leastFirst, (task) => folded(summary(task), () => sideBySide(run, task)));
}

function candidateDetails({ parent, edits, rejected }) {
  return [
    note(`Made to ${parent ? `the candidate of round ${parent}` : "the original"}.`),
    rejected && notice(sentence(`Rejected, since ${rejected}`)),
    edits.map((edit) => h("div.item", editReason(edit), wordDiff(edit.old, edit.new))),
  ];
}
