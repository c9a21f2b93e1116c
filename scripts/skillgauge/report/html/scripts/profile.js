// The six axes of `profile`, and the replies behind each score.

function profileDetails({ profile }) {
  const cells = (axis) => {
    const title = capital(report.axes[axis.axis]);
    const replies = (label) =>
      drill(label, title, () => profile.cases.filter((one) => one.axis === axis.axis).map(profileCase));
    const counts = ["scored", "left_out", "lost", "leaks"]
      .filter((key) => axis[key])
      .map((key) => `${axis[key]} ${key.replace("_", " ")}`);
    return [
      title,
      axis.score == null
        ? soft(axis.state === "lost" ? NOT_MEASURED : "not measurable")
        : h(
            "div.gauge",
            replies(whole(axis.score)),
            track({ to: axis.score, mark: profile.min_score, tone: toneOf(axis.status) }),
          ),
      axis.status && badge(axis.status),
      [
        axis.low == null ? "–" : `${whole(axis.low)} to ${whole(axis.high)}`,
        axis.noise && note(`noise: judge ${integer(axis.noise.judge)}, subject ${integer(axis.noise.subject)}`),
      ],
      counts.length ? replies(counts.join(", ")) : "–",
    ];
  };
  return [
    profile.problem && notice(profile.problem),
    table(["Axis", "Score", "Result", "Repeats", "Replies"], profile.axes, cells),
    note(
      `The line marks the minimum, ${profile.min_score}. From ${counted(profile.cases.length, `${profile.prompts_from === "model" ? "model-drafted" : "supplied"} prompt`)}, each run ${counted(profile.runs, "time")}.`,
    ),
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
        badge(trial.kind),
        soft(trial.reason),
      ),
      reply && markdown(reply),
      trial.ordered_by && note(`Ordered by line ${trial.line}: `, h("q", trial.ordered_by)),
      trial.advice && note(`Advice: ${trial.advice}`),
    );
  };
  return [h("blockquote.text", prompt), h("div.pair", trials.map(card))];
}
