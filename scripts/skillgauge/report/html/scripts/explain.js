// A skill's explanation: what to change, and then its files, its runs and its text.

const placeOf = ({ file, line }) => `${file}:${line}`;
const instructionWord = (state) => (state === "stale" ? "wrong" : state.replace("-", " "));
const stateBadge = ({ state, tone }) => conclusionBadge({ label: instructionWord(state), tone });
const STATE_MEANINGS = {
  stale: "A run showed that what it says does not hold, such as a command that fails.",
  ignored: "The model followed it in under half of the runs with the skill.",
  redundant: "The model does it without the skill too.",
  untested: "No run that counts gave the model a chance to follow it.",
  effective: "The model follows it with the skill, and much less often without it.",
  unclear: "There are too few cases, or the difference is too small to tell.",
};
const runNoun = (skill) => (skill.real ? "use" : "run");
const explanationsOf = (skill) => EXPLANATIONS.flatMap((kind) => resultsOf(skill, kind));
const explainSummary = ({ outdated, reason, headline }) => [
  outdated && [badge("stale"), " "],
  reason && [badge("unmeasured", NOT_MEASURED), " "],
  soft(withCode(sentence(headline))),
];

// On the overview: every explanation, the one with most to change first.
function explainedSection() {
  const results = report.skills.flatMap(explanationsOf).sort((a, b) => b.row.to_change.length - a.row.to_change.length);
  const cells = ({ row, run, model }) => [
    skillLink(row.path, row.name),
    explainSummary(row),
    [runLink(run), row.real ? ", on real conversations" : model && `, with ${model}`],
  ];
  return results.length > 0 && section("Instructions", table(["Skill", "Result", "From"], results, cells));
}

// These stand above any fold. Every model of a run read the same text, so the first speaks for all.
function explainNotices(kind, run, shownSkill) {
  const { skills } = (run.models[0] ?? run)[kind];
  const concerned = skills.filter((skill) => !shownSkill || skill.path === shownSkill.path);
  const outdated = (skill) =>
    notice(
      h("b", concerned.length > 1 ? `Out of date for ${nameAt(skill.path, skill.name)}: ` : "Out of date: "),
      `${skill.outdated}. The text below is as it was then.`,
    );
  return [
    concerned.filter((skill) => skill.outdated).map(outdated),
    concerned.some((skill) => skill.real && skill.runs.length > 0) &&
      notice("This file holds excerpts of real conversations. Read them before you share it."),
  ];
}

function explainList(run, shownSkill) {
  const { skills, rowAt, other_skills, warnings } = run.explain ?? run.explain_real;
  const only = shownSkill ? rowAt.get(shownSkill.path) : skills.length === 1 && skills[0];
  const item = (skill) =>
    folded([h("b", nameAt(skill.path, skill.name)), explainSummary(skill)], () => explainDetails(skill));
  const mostToChangeFirst = skills.toSorted((a, b) => b.to_change.length - a.to_change.length);
  return [
    warnings.map((text) => notice(sentence(text))),
    only ? explainDetails(only) : list(mostToChangeFirst, item),
    !shownSkill &&
      other_skills > 0 &&
      note(withCode(`\`skillgauge report --run ${run.run}\` has ${counted(other_skills, "more skill")} of this run.`)),
  ];
}

function explainDetails(skill) {
  const byId = new Map(skill.instructions.map((row) => [row.id, row]));
  const toChange = skill.to_change.map((ids) => ids.map((id) => byId.get(id)));
  const file = ({ path, text }, index) => {
    const rows = skill.instructions.filter((row) => row.places.some((place) => place.file === path));
    const summary = [h("code", path), rows.length > 0 && soft(counted(rows.length, "instruction"))];
    const isOpen = rows.length > 0 && (index === 0 || rows[0].tone === "bad");
    return folded(summary, () => annotatedFile(skill, path, text), isOpen);
  };
  return h(
    "div.explained",
    skill.reason && notice(h("b", "Not measured: "), withCode(sentence(skill.reason))),
    skill.instructions.length > 0 ? stateCounts(skill) : !skill.reason && h("p", sentence(skill.headline)),
    skill.basis.map((text) => note(withCode(text))),
    toChange.length > 0 && [h("h3", "What to change"), list(toChange, (rows) => instructionItem(skill, ...rows), 10)],
    resultTable({ ...skill.files_table, title: "Files" }),
    skill.drafted.length > 0 &&
      folded(`${counted(skill.drafted.length, "case")} that a model drafted`, () => skill.drafted.map(draftedCase)),
    skill.runs.length > 0 &&
      folded(counted(skill.runs.length, runNoun(skill)), () => list(skill.runs, (run) => judgedRunItem(skill, run))),
    h("h3", "The skill's text"),
    skill.instructions.length > 0 &&
      note("Choose a mark to see its evidence. Facts and advice are not judged, and have none."),
    skill.texts.map(file),
  );
}

function stateCounts(skill) {
  const count = ([state, rows]) =>
    drill(
      conclusionBadge({ label: `${rows.length} ${instructionWord(state)}`, tone: rows[0].tone }),
      `${capital(instructionWord(state))} instructions`,
      () => [note(STATE_MEANINGS[state]), list(rows, (row) => instructionItem(skill, row))],
      { class: "count" },
    );
  return h("div.row", [...Map.groupBy(skill.instructions, (row) => row.state)].map(count));
}

// `others` are the instructions that the same event proved wrong.
function instructionItem(skill, row, ...others) {
  const [telling] = row.tone === "bad" ? row.evidence : [];
  const other = (row, index) => [index > 0 && ", ", evidenceLink(skill, row, placeOf(row))];
  return h(
    "div.item",
    h("div.row", stateBadge(row), h("code", placeOf(row)), soft(row.figures)),
    h("p", evidenceLink(skill, row, row.text)),
    telling?.note && note(sentence(telling.note)),
    others.length > 0 && note("The same event concerns ", others.map(other), "."),
  );
}

function draftedCase({ name, prompt, user, history = [], files = [] }) {
  return h(
    "div.item",
    h("b", name),
    conversation([...history.map(({ role, content }) => ({ role, text: content })), { role: "user", text: prompt }]),
    user && note(`If the model asks, the user answers from this: ${user}`),
    files.map((file) => folded(h("code", file.path), () => h("pre", file.content))),
  );
}

function judgedRunItem(skill, run) {
  const title = runTitle(skill, run);
  return h(
    "div.item",
    run.events.length > 0 ? drill(title, title, () => runEvents(run)) : title,
    run.reason && note(`Not judged: ${sentence(run.reason)}`),
    run.hindrances.map(({ what }) => note(`The test set-up got in the way: ${what}.`)),
  );
}
