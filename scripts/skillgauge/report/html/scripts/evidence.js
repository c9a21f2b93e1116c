// The verdicts behind an instruction's state, and the way from each to its run.

const ARM_TITLES = { with_skill: "With the skill", without_skill: "Without the skill" };
const OUTCOME_TONES = { followed: "good", "not-followed": "bad", stale: "bad" };
const NOT_COUNTED = { overridden: "the user overrode it", unknown: "the run does not show it" };

const outcomeBadge = ({ outcome, counted: isCounted }) =>
  conclusionBadge({ label: instructionWord(outcome), tone: isCounted ? OUTCOME_TONES[outcome] : "plain" });
const runTitle = (skill, run) =>
  skill.real ? `Use of ${run.case}` : `${run.case}, ${ARM_TITLES[run.arm].toLowerCase()}`;
const evidenceLink = (skill, row, label, attributes) =>
  drill(label, placeOf(row), () => instructionEvidence(skill, row), attributes);

function instructionEvidence(skill, row) {
  const openRun = (evidence, proof, opener) => {
    const run = skill.runs[evidence.run];
    const holder = h("div.evidence", h("p", outcomeBadge(evidence), " ", h("b", row.text)), runEvents(run, evidence));
    openDetail(clipped(runTitle(skill, run)), holder, opener);
    if (proof) showEvent(holder, proof.event);
  };
  const arms = skill.real ? ["with_skill"] : Object.keys(ARM_TITLES);
  return h(
    "div.evidence",
    h("p", h("b", row.text)),
    h("p", stateBadge(row), ` ${sentence(row.figures)} `, soft(`${counted(row.tokens, "token")}.`)),
    folded(["In the skill: ", soft(row.places.map(placeOf).join(", "))], () =>
      row.places.map((place) => placeSource(skill, place)),
    ),
    h(
      "div.pair",
      arms.map((arm) => armEvidence(skill, row, arm, openRun)),
    ),
  );
}

function placeSource(skill, { file, line, last_line }) {
  const lines = sourceLines(skill.texts.find(({ path }) => path === file).text);
  return h("pre", lines.slice(line - 1, last_line).join("\n"));
}

function armEvidence(skill, row, arm, openRun) {
  const verdicts = row.evidence.filter((evidence) => evidence.arm === arm);
  const judged = skill.runs.filter((run) => run.arm === arm && !run.reason).length;
  const rest = counted(judged - verdicts.length, `${verdicts.length ? "other " : ""}${runNoun(skill)}`);
  return h(
    "div",
    h("h3", skill.real ? "In real use" : ARM_TITLES[arm]),
    !judged && note("No run was judged."),
    judged > verdicts.length &&
      note(`It did not apply in ${rest}${skill.real ? ", or was not yet in the skill" : ""}.`),
    list(verdicts, (evidence) => evidenceItem(skill.runs[evidence.run], evidence, openRun)),
  );
}

function evidenceItem(run, evidence, openRun) {
  const opener = (label, proof) => {
    const onclick = (click) => openRun(evidence, proof, click.currentTarget);
    return h("p", h("button.drill", { type: "button", onclick }, label));
  };
  const hindered = () => `the test set-up got in the way, as ${run.hindrances.map(({ what }) => what).join(" and ")}`;
  return h(
    "div.item",
    h("div.row", outcomeBadge(evidence), h("b", evidence.case)),
    !evidence.counted && notice(`Not counted: ${NOT_COUNTED[evidence.outcome] ?? hindered()}.`),
    evidence.note && h("p", sentence(evidence.note)),
    evidence.proof.map((proof) => opener([`Event ${proof.event}: `, h("q", clipped(proof.quote, 200))], proof)),
    !evidence.proof.length && opener("Open the run"),
  );
}
