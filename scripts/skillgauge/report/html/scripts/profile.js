// The six axes of `profile`, and the replies behind each score.

function profileDetails({ profile }) {
  const replies = (label, axis) =>
    drill(label, capital(report.axes[axis]), () => profile.cases.filter((row) => row.axis === axis).map(profileCase));
  return [
    profile.problem && notice(profile.problem),
    resultTable(profile.axes_table, { replies }),
    note(
      `The line marks the minimum, ${profile.min_score}. From ${counted(profile.cases.length, `${profile.prompts_from === "model" ? "model-drafted" : "supplied"} prompt`)}, each run ${counted(profile.runs, "time")}.`,
    ),
    resultTable(profile.noise_table),
  ];
}

function profileCase({ prompt, trials }) {
  const card = (trial) => {
    const { reply } = outputOf(trial);
    return h(
      "div.output",
      h(
        "div.row",
        h("b", trial.score == null ? "Not scored" : whole(trial.score)),
        badge(trial.kind === "lost" ? "unmeasured" : trial.kind),
        soft(trial.reason),
      ),
      reply && markdown(reply),
      trial.ordered_by && note(`Ordered by line ${trial.line}: `, h("q", trial.ordered_by)),
      trial.advice && note(`Advice: ${trial.advice}`),
    );
  };
  return [h("blockquote.text", prompt), h("div.pair", trials.map(card))];
}
