// A skill's figures run by run, with edits, alarms and changes of set-up marked.

const SETUP = { model: "model", cli_version: "Claude Code", mid_session: "--mid-session" };
const SETUP_ELSEWHERE = { ...SETUP, cli_version: "version" };

function pointScore(point) {
  if (point.load_problem) return [badge("does not load"), note(sentence(point.load_problem))];
  if (point.score == null) return "–";
  const { rests_on: basis } = point;
  return [
    whole(point.score),
    " ",
    conclusionBadge(point.conclusions.score),
    basis?.is_earlier &&
      h("div.soft", `rests on ${basis.passed}/${basis.measured} on ${basis.model}, measured earlier`),
  ];
}

function pointTriggers({ conclusions: { trigger }, passed, measured, other_cases }) {
  if (!trigger) return "–";
  return [measured != null && `${passed}/${measured} `, conclusionBadge(trigger), other_cases && note("other cases")];
}

function pointUplift({ conclusions: { benchmark }, uplift }) {
  return benchmark ? [uplift != null && `${points(uplift)} `, conclusionBadge(benchmark)] : "–";
}

function trendDetails(skill) {
  const setups = {};
  const worded = (value) => ({ true: "on", false: "off" })[value] ?? value;
  const trend = skill.trend.map((point) => {
    const [changes, setup] = [[], (setups[point.host_flags] ??= {})];
    for (const key of Object.keys(SETUP).filter((key) => point[key] != null)) {
      if (key in setup && setup[key] !== point[key]) {
        changes.push(
          `${(point.host_flags ? SETUP_ELSEWHERE : SETUP)[key]}: ${worded(setup[key])} → ${worded(point[key])}`,
        );
      }
      setup[key] = point[key];
    }
    const edit = point.redescribed ? "description edited" : point.is_edited && "SKILL.md edited";
    return { ...point, changes, edit };
  });
  const alarm = ({ redescribed }, { kind, text, details, open_since }) =>
    h(
      "div",
      badge(open_since ? "fail" : "closed", `${kind} alarm, ${open_since ? "open" : "closed since"}`),
      kind === "unmeasured" && note(sentence(text)),
      bullets(details.filter((detail) => !(redescribed && detail.startsWith(REDESCRIBED))).map(alarmDetail)),
    );
  const cells = (point) => [
    [runLink(point.id), " ", soft(point.command + point.host_flags)],
    moment(point.started_at),
    pointScore(point),
    pointTriggers(point),
    pointUplift(point),
    [
      point.edit && h("div", h("b", `✎ ${point.edit}`), point.redescribed && wordDiff(...point.redescribed)),
      point.changes.length ? point.changes.map((text) => h("div", h("b", `◆ ${text}`))) : h("div.soft", point.model),
      point.alarms.map((found) => alarm(point, found)),
    ],
  ];
  // A line joins only one host's runs, which are Claude Code's if it has any.
  const charted = "" in setups ? "" : trend.at(-1)?.host_flags;
  const line = trend.filter((point) => point.host_flags === charted);
  return [
    skill.alarms.map((open) => openAlarm(open.kind === "regression" ? open : { ...open, details: [] })),
    trendChart(line, "Score", (point) => (point.load_problem ? null : point.score), skill.gate) ||
      trendChart(line, `Trigger cases right${charted && ` with${charted}`}, %`, (point) =>
        point.measured && !point.other_cases ? (100 * point.passed) / point.measured : null,
      ),
    h(
      "div.trend",
      table(["Run", "Started", "Score", "Triggers", "Uplift", "Set-up and changes"], trend.toReversed(), cells),
    ),
    note(
      "A dash means that the run did not look at that. ",
      h("code", "skillgauge report --run ID"),
      " shows a run that this file does not hold.",
    ),
  ];
}

function trendChart(trend, title, valueOf, gate) {
  const drawn = trend.map((point, index) => ({ index, value: valueOf(point) })).filter((spot) => spot.value != null);
  if (drawn.length < 2) return false;
  const least = Math.max(
    0,
    Math.min(70, gate ?? 100, 10 * Math.floor(Math.min(...drawn.map((spot) => spot.value)) / 10) - 10),
  );
  const x = (index) => `${12 + (84 * index) / (trend.length - 1)}%`;
  const y = (value) => 150 - (120 * (value - least)) / (100 - least);
  const level = (value) => [
    svg("line", { x1: 28, x2: "100%", y1: y(value), y2: y(value), class: value === gate && "dashed" }),
    svg("text", { x: 0, y: y(value) + 4 }, value),
  ];
  const change = (point, index) =>
    (point.edit || point.changes.length > 0) && [
      svg("line", { x1: x(index - 0.5), x2: x(index - 0.5), y1: 18, y2: 150, class: "dashed" }),
      svg(
        "text",
        { x: x(index - 0.5), y: 12, "text-anchor": "middle" },
        point.edit && "✎",
        point.changes.length > 0 && "◆",
        svg("title", {}, [point.edit, ...point.changes].filter(Boolean).join("; ")),
      ),
    ];
  const outage = (point, index) =>
    point.conclusions.trigger?.label === NOT_MEASURED &&
    svg(
      "text",
      { x: x(index), y: 12, "text-anchor": "middle" },
      "!",
      svg("title", {}, `Run ${point.id}: not measured`),
    );
  const dot = (spot, n) => [
    n > 0 &&
      svg("line", {
        x1: x(drawn[n - 1].index),
        y1: y(drawn[n - 1].value),
        x2: x(spot.index),
        y2: y(spot.value),
        class: "series",
      }),
    svg(
      "circle",
      { cx: x(spot.index), cy: y(spot.value), r: 5, class: trend[spot.index].alarms.length > 0 && "alarmed" },
      svg("title", {}, `Run ${trend[spot.index].id}: ${whole(spot.value)}`),
    ),
  ];
  return [
    note(
      `${title}, by run. ✎ marks an edit, ◆ a change of set-up, ! a run that did not measure, and a red ring an alarm.`,
    ),
    svg(
      "svg",
      { height: 176, role: "img", "aria-label": `${title} by run; the table below has the figures` },
      [...new Set([least, gate ?? 100, 100])].map(level),
      trend.map(change),
      trend.map(outage),
      drawn.map(dot),
      drawn
        .filter((_, n) => (drawn.length - 1 - n) % Math.ceil(drawn.length / 8) === 0)
        .map((spot) => svg("text", { x: x(spot.index), y: 172, "text-anchor": "middle" }, trend[spot.index].id)),
    ),
  ];
}
