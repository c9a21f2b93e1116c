// One skill: its score, what it lost, and each result about it.

function skillPage(skill) {
  const { score } = skill;
  const [benchmark, ...otherBenchmarks] = resultsOf(skill, "benchmark");
  const source = skill.scored_in
    ? ["The score is as saved in ", runLink(skill.scored_in), "."]
    : "The score is of the files as they were when this report was written.";
  const sections = skillSections(skill).flat(Infinity).filter(Boolean);
  const jump = (target) =>
    h("button", { type: "button", onclick: () => goTo(target) }, target.querySelector("h2").textContent);
  return [
    h("h1", skill.name),
    skill.description && h("p", clipped(skill.description, 400)),
    note(h("code", shown(skill.path)), score && [" · ", sentence(score.remarks), " ", source]),
    regressionOf(skill) && openAlarm({ ...regressionOf(skill), details: [] }),
    h(
      "div.tiles",
      scoreOf(skill) == null
        ? tile("Score", "–", scoreCell(skill))
        : tile("Score", scoreFigure(skill), h("div.gauge", scoreBar(skill))),
      tile("Trigger cases right", triggerFigure(skill) ?? "–", triggerNotes(skill, { withDate: true })),
      tile("Pass rate gained with it, in points", (benchmark && upliftFigure(benchmark)) ?? "–", [
        benchmark ? [conclusionBadge(benchmark.row.conclusion), upliftNotes(benchmark)] : NOT_MEASURED,
        otherBenchmarks.map(upliftResult),
        leftNote(skill, "benchmark"),
      ]),
    ),
    sections.length > 2 && h("div.row.jumps", { role: "group", "aria-label": "Go to" }, sections.map(jump)),
    sections,
  ];
}

function skillSections(skill) {
  const { score } = skill;
  const ofKind = (kind) =>
    skill.results.filter((result) => result.kind === kind).toSorted((a, b) => b.is_basis - a.is_basis);
  return [
    score && section(score.load_problem ? "Why it does not load" : "Points lost", lossDetails(skill)),
    score?.findings.length > 0 && section("Findings", findingDetails(score)),
    overlapSection(report.overlaps.filter((overlap) => overlap.a === skill.path || overlap.b === skill.path)),
    evaluationSections(skill),
    Object.keys(RESULTS).map((kind) =>
      [...new Set(ofKind(kind).map((result) => result.run))].map((id) => resultSection(kind, runs.get(id), skill)),
    ),
    skill.trend.length > 0 && section("Trend", trendDetails(skill)),
  ];
}

const lossBadge = (loss, skill) =>
  skill.score.load_problem ? badge("does not load") : h("span.badge.bad", `−${decimal(loss.points_lost)} points`);
// Until a skill loads, nothing else about it counts.
const lossesOf = (score) => score.improvements.filter((loss) => loss.floor || !score.load_problem);
const openAlarm = (alarm) => alarmNotice(alarm, h("b", "Open alarm"), ", since ", runLink(alarm.open_since), ": ");

function lossDetails(skill) {
  const { score } = skill;
  const item = (loss) => {
    const { others } = loss;
    // Every failing prompt points at the description, so its lines are shown once.
    const brief = loss.criterion === "K1" && { excerpt: null };
    return h(
      "div.item",
      h(
        "div.row",
        lossBadge(loss, skill),
        h("b", report.criteria[loss.criterion] ?? loss.criterion),
        loss.floor && !score.load_problem && badge("floor", `keeps the score under ${report.target_score}`),
        loss.criterion === "K1" && h("span", triggerFigure(skill), soft(` on ${score.evidence.trigger.model}`)),
      ),
      placeDetails(loss, loss.problem),
      others.length > 0 &&
        folded(
          `${others.length} more`,
          () => list(others, (other) => h("div.item", placeDetails({ ...other, ...brief }, other.problem)), 10),
          loss.criterion === "K1",
        ),
    );
  };
  const criterion = (row) => [
    report.criteria[row.id],
    row.weight,
    row.value == null ? soft(NOT_MEASURED) : percent(row.value),
  ];
  return [
    score.load_problem && notice(`It does not load: ${score.load_problem}`),
    !score.load_problem &&
      score.raw_score > score.score &&
      notice(
        `The score is limited to ${whole(score.score)} because the skill fails ${score.floors.map((id) => `“${report.criteria[id] ?? id}”`).join(" and ")}. It would otherwise be ${whole(score.raw_score)}.`,
      ),
    lossesOf(score).map(item),
    !score.improvements.length && !score.load_problem && h("p", "Nothing that was measured lost a point."),
    !score.load_problem &&
      folded("Every criterion", () => table(["Criterion", "Weight", "Earned"], score.criteria, criterion)),
  ];
}

function findingDetails(score) {
  const { findings } = score;
  const costs = (finding) => lossesOf(score).some((loss) => [finding.criterion, finding.rule].includes(loss.criterion));
  const [costly, others] = [findings.filter(costs), findings.filter((finding) => !costs(finding))];
  return [
    list(others, findingItem),
    costly.length > 0 &&
      folded(`${counted(costly.length, "finding")} behind the points lost`, () => list(costly, findingItem)),
  ];
}

function placeDetails(place, problem) {
  const line = ([number, text, fault, rest]) =>
    h(
      number === place.line ? "span.marked.warn" : "span",
      `${number === place.line ? "›" : " "}${String(number).padStart(4)}  ${text}`,
      fault && [h("mark", fault), rest],
    );
  return h(
    "div.pair",
    h(
      "div",
      h("p", withCode(sentence(problem))),
      h("p", h("b", "Fix: "), withCode(sentence(place.fix))),
      note(h("code", shown(place.file), place.line && `:${place.line}`)),
    ),
    place.excerpt?.length > 0 && h("pre.lines.source", place.excerpt.map(line)),
  );
}

function overlapSection(overlaps) {
  const took = (taker, owner, taken) =>
    taken && note(`${taker} took ${taken.taken} of ${owner}'s ${counted(taken.of, "prompt")}.`);
  const item = (overlap) =>
    h(
      "div.item",
      h(
        "div.row",
        badge(overlap.level),
        skillLink(overlap.a, overlap.a_name),
        "and",
        skillLink(overlap.b, overlap.b_name),
        h("q", overlap.claim),
      ),
      took(overlap.a_name, overlap.b_name, overlap.a_took_from_b),
      took(overlap.b_name, overlap.a_name, overlap.b_took_from_a),
    );
  return overlaps.length > 0 && section("Siblings that claim the same requests", list(overlaps, item, 10));
}
