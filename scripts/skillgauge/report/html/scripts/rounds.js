// The rounds of `tune` and `refine`.

const roundName = (index) => h("b", index ? `Round ${index}` : "The original");

function tuneDetails({ tune }) {
  const check = tune.confirmation;
  const figure = (counts, title) =>
    counts ? drill(tally(counts), title, () => caseList(counts.cases)) : soft(NOT_MEASURED);
  const finalist = tune.rounds.findLast((round) => round.is_finalist ?? round.description === tune.candidate);
  const descriptions = (round) =>
    round.descriptions?.length > 1
      ? round.descriptions.map((text, n) => [note(tune.skills[n].name), wordDiff(tune.rounds[0].descriptions[n], text)])
      : wordDiff(tune.rounds[0].description, round.description);
  const item = (round, index) =>
    h(
      "div.item",
      h(
        "div.row",
        roundName(index),
        round.rejected && badge("rejected"),
        round === finalist && (tune.improved ? badge("kept", "proven") : badge("best candidate")),
        round.training
          ? h(
              "span",
              "Cases used to find edits: ",
              figure(round.training, `Round ${index}: cases used to find edits`),
              ". Cases used to pick the best candidate: ",
              figure(round.choosing, `Round ${index}: cases used to pick the best candidate`),
            )
          : soft(NOT_MEASURED),
      ),
      descriptions(round),
      round.rejected && note(sentence(round.rejected)),
    );
  return [
    warningNotices(tune),
    tune.rounds.map(item),
    tune.status === "pass" && h("p", `The search ended because ${tune.ending}.`),
    check &&
      h(
        "p",
        `In the final test on unseen cases, ${check.drafted} of them drafted and model-labelled, the original got `,
        figure(check.original, "Final test on unseen cases: the original"),
        " and the best candidate ",
        figure(check.candidate, "Final test on unseen cases: the best candidate"),
        `: ${check.gained} gained, ${check.lost} lost`,
        check.p_value != null && ` (p = ${check.p_value.toPrecision(2)}; 0.05 or less is proof)`,
        ".",
      ),
    changeDetails(tune),
  ];
}

function refineDetails({ refine }) {
  const item = (round, index) =>
    h(
      "div.item",
      h(
        "div.row",
        roundName(index),
        drill(round.score == null ? "not scored" : `${round.score} out of 10`, `The text of round ${index}`, () =>
          h("pre", round.text),
        ),
        index > 0 && badge(round.kept ? "kept" : round.refused ? "refused" : "no better"),
        soft(round.refused ?? round.changes),
      ),
      round.wins &&
        note(
          `Before a judge that did not know which was the original, it won ${round.wins.new}, lost ${round.wins.old} and tied ${round.wins.tie}.`,
        ),
      bullets(
        round.feedback.map((point) => [
          point.quote && [h("q", point.quote), " "],
          sentence(point.problem),
          " ",
          point.fix,
        ]),
      ),
    );
  return [
    refine.notes.length > 0 && folded(`${counted(refine.notes.length, "note")} given`, () => bullets(refine.notes)),
    refine.rounds.map(item),
    note(
      "The score is one critic's opinion, and the best of several reads high.",
      refine.compared === false && " The revision was not compared blind.",
    ),
    changeDetails(refine),
  ];
}
