// Drawing the tables that report/table.py lays out.

// How a cell's text is drawn, by the first word of its `ref`. The other words follow the text as arguments.
const REFS = {
  skill: (text, path) => skillLink(path, text),
  run: (_, id) => runLink(id),
  time: (_, time) => moment(time),
  path: (_, path) => shown(path),
};

// `ownRefs` adds the kinds that only one view has, such as a figure that opens its trials.
function resultTable({ title, header, rows, note: legend }, ownRefs = {}) {
  const refs = { ...REFS, ...ownRefs };
  const cells = (row) => row.map((cell) => resultCell(cell, refs));
  if (!rows.length && !(title && legend)) return false;
  return [title && h("h3", title), rows.length > 0 && table(header, rows, cells), legend && note(withCode(legend))];
}

function resultCell({ text, tone = "plain", verdict, aside, note: remark, bar, ref }, refs) {
  const figure = text && ref ? refs[ref[0]](text, ...ref.slice(1)) : text;
  return [
    verdict && [conclusionBadge({ label: verdict, tone }), figure && " "],
    bar ? h("div.gauge", figure, track({ to: bar[0], mark: bar[1], tone })) : figure,
    aside && soft(` ${aside}`),
    remark && h("div.soft", remark),
  ];
}
