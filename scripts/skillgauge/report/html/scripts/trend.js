// A skill's figures run by run, with changes of model and Claude Code marked.

function trendDetails(skill) {
  let setup = {};
  const trend = skill.trend.map((point) => {
    const changed = (key, label) =>
      point[key] && setup[key] && point[key] !== setup[key] && `${label}: ${setup[key]} → ${point[key]}`;
    const changes = [changed("model", "model"), changed("cli_version", "Claude Code")].filter(Boolean);
    setup = { model: point.model ?? setup.model, cli_version: point.cli_version ?? setup.cli_version };
    return { ...point, changes };
  });
  const cells = (point) => [
    runLink(point.run),
    moment(point.started_at),
    point.score == null ? "–" : whole(point.score),
    point.measured ? `${point.passed}/${point.measured}` : "–",
    point.uplift == null ? "–" : points(point.uplift),
    point.changes.length ? point.changes.map((text) => h("div", h("b", `◆ ${text}`))) : soft(point.model),
  ];
  return [
    trendChart(trend, "Score", (point) => point.score) ||
      trendChart(trend, "Trigger cases right, %", (point) =>
        point.measured ? (100 * point.passed) / point.measured : null,
      ),
    table(["Run", "Started", "Score", "Triggers", "Uplift", "Set-up"], trend.toReversed(), cells),
    note(
      "A dash was not measured in that run. ",
      h("code", "skillgauge report --run ID"),
      " shows a run that this file does not hold.",
    ),
  ];
}

function trendChart(trend, title, valueOf) {
  const drawn = trend.map((point, index) => ({ index, value: valueOf(point) })).filter((one) => one.value != null);
  if (drawn.length < 2) return false;
  const least = Math.max(0, Math.min(70, 10 * Math.floor(Math.min(...drawn.map((one) => one.value)) / 10) - 10));
  const x = (index) => `${12 + (84 * index) / (trend.length - 1)}%`;
  const y = (value) => 150 - (120 * (value - least)) / (100 - least);
  const level = (value) => [
    svg("line", { x1: 28, x2: "100%", y1: y(value), y2: y(value), class: value === report.target_score && "dashed" }),
    svg("text", { x: 0, y: y(value) + 4 }, value),
  ];
  const change = (point, index) =>
    point.changes.length > 0 && [
      svg("line", { x1: x(index - 0.5), x2: x(index - 0.5), y1: 18, y2: 150, class: "dashed" }),
      svg(
        "text",
        { x: x(index - 0.5), y: 12, "text-anchor": "middle" },
        "◆",
        svg("title", {}, point.changes.join("; ")),
      ),
    ];
  const dot = (one, n) => [
    n > 0 &&
      svg("line", {
        x1: x(drawn[n - 1].index),
        y1: y(drawn[n - 1].value),
        x2: x(one.index),
        y2: y(one.value),
        class: "series",
      }),
    svg(
      "circle",
      { cx: x(one.index), cy: y(one.value), r: 4 },
      svg("title", {}, `Run ${trend[one.index].run}: ${whole(one.value)}`),
    ),
  ];
  return [
    note(`${title}, from left to right. ◆ marks a new model or Claude Code.`),
    svg(
      "svg",
      { height: 160, role: "img", "aria-label": `${title} by run; the table below has the figures` },
      [least, report.target_score, 100].map(level),
      trend.map(change),
      drawn.map(dot),
    ),
  ];
}
