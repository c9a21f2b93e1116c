// Several models in one run: side by side, and then each as if it had run alone.

const CELL_TONES = { green: "good", red: "bad", yellow: "warn" };

function modelDetails(kind, run, skill, details) {
  const cell = ({ text, colour }) => (colour ? conclusionBadge({ label: text, tone: CELL_TONES[colour] }) : text);
  const alone = (one) =>
    folded([conclusionBadge(one.conclusion), h("b", one.name), soft(one.headline)], () => [
      one.stopped && notice(`Stopped early: ${one.stopped}`),
      details(one, skill),
    ]);
  return [
    run.model_tables.map((one) => [
      h("h3", one.title),
      one.rows.length > 0 && table(one.header, one.rows, (row) => row.map(cell)),
      note(one.note),
    ]),
    h("h3", "Each model"),
    run.models.filter((one) => !skill || one[kind].rowAt.has(skill.path)).map(alone),
  ];
}
