// A file of a skill, line by line, with each instruction marked beside its lines.

const sourceLines = (text) => text.replace(/\n$/, "").split("\n");

function annotatedFile(skill, path, text) {
  const lines = sourceLines(text);
  const marks = skill.instructions.flatMap((row) =>
    row.places.filter((place) => place.file === path).map((place) => ({ ...place, row })),
  );
  return h(
    "div.annotated",
    passagesOf(marks, lines.length).map((passage) => annotatedPassage(skill, lines, passage)),
  );
}

// Split a file into passages that have no mark, and passages whose marks share lines.
function passagesOf(marks, lineCount) {
  const passages = [{ line: 1, last_line: 0, marks: [] }];
  const addUnmarked = (last_line) => passages.push({ line: passages.at(-1).last_line + 1, last_line, marks: [] });
  for (const mark of marks.toSorted((a, b) => a.line - b.line)) {
    if (mark.line > passages.at(-1).last_line) {
      addUnmarked(mark.line - 1);
      passages.push({ ...mark, marks: [] });
    }
    const passage = passages.at(-1);
    passage.last_line = Math.max(passage.last_line, mark.last_line);
    passage.marks.push(mark);
  }
  addUnmarked(lineCount);
  return passages.filter((passage) => passage.line <= passage.last_line);
}

// A line of several instructions takes its colour from the worst, and a click on it opens that one.
function annotatedPassage(skill, lines, { line: first, last_line, marks }) {
  const link = ({ row }) =>
    evidenceLink(skill, row, [stateBadge(row), " ", row.figures, marks.length > 1 && soft(clipped(row.text))], {
      "aria-description": row.text,
    });
  const links = new Map(marks.map((mark) => [mark, link(mark)]));
  const worstFirst = marks.toSorted((a, b) => skill.instructions.indexOf(a.row) - skill.instructions.indexOf(b.row));
  const line = (text, index) => {
    const number = first + index;
    const mark = worstFirst.find((mark) => mark.line <= number && number <= mark.last_line);
    if (!mark) return h("span", { "data-line": number }, text);
    const onclick = () => getSelection().isCollapsed && links.get(mark).click();
    return h(`span.marked.${mark.row.tone}`, { "data-line": number, onclick }, text);
  };
  return h("div.passage", h("pre.lines", lines.slice(first - 1, last_line).map(line)), h("div", [...links.values()]));
}
