// Several models or hosts in one run: side by side, and then each as if it had run alone.

function modelDetails(kind, run, skill, details) {
  const alone = (own) =>
    folded([conclusionBadge(own.conclusion), h("b", own.name), soft(own.summary)], () => [
      own.stopped && notice(`Stopped early: ${own.stopped}`),
      details(own, skill),
    ]);
  const hasSkill = (own) => !skill || (own[kind].rowAt?.has(skill.path) ?? true);
  return [
    run.model_tables.map((models) => resultTable(models)),
    h("h3", run.joins_hosts ? "Each host" : "Each model"),
    run.models.filter(hasSkill).map(alone),
  ];
}
