// Changes to a text: word by word, as a unified diff, and as an alarm words them.

const MOST_WORD_PAIRS = 1e6;
const REDESCRIBED = "The description changed: ";
// Chinese and Japanese have no spaces, so each of their characters is a word.
const wordsOf = (text) => text.match(/[⺀-鿿]\s*|[^\s⺀-鿿]+\s*|\s+/gu) ?? [];

// Return runs of {tag, text}, where the tag is "del", "ins" or "" for what both have: a longest common subsequence.
function wordChanges(before, after) {
  const [a, b] = [wordsOf(before), wordsOf(after)];
  if (a.length * b.length > MOST_WORD_PAIRS) {
    return [
      { tag: "del", text: before },
      { tag: "ins", text: after },
    ];
  }
  const isSame = (i, j) => i < a.length && j < b.length && a[i].trim() === b[j].trim();
  const common = Array.from({ length: a.length + 1 }, () => new Uint16Array(b.length + 1));
  for (let i = a.length - 1; i >= 0; i--) {
    for (let j = b.length - 1; j >= 0; j--) {
      common[i][j] = isSame(i, j) ? common[i + 1][j + 1] + 1 : Math.max(common[i + 1][j], common[i][j + 1]);
    }
  }
  const changes = [];
  const add = (tag, text) =>
    changes.at(-1)?.tag === tag ? (changes.at(-1).text += text) : changes.push({ tag, text });
  for (let i = 0, j = 0; i < a.length || j < b.length;) {
    if (isSame(i, j)) {
      const [old, now] = [a[i++], b[j++]];
      add("", old.length > now.length ? old : now);
    } else if (i < a.length && (j === b.length || common[i + 1][j] >= common[i][j + 1])) add("del", a[i++]);
    else add("ins", b[j++]);
  }
  return changes;
}

const changedWords = ({ tag, text }) => (tag ? [h(tag, text.trimEnd()), text.slice(text.trimEnd().length)] : text);
const wordDiff = (before, after) => h("blockquote.text.diff", wordChanges(before, after).map(changedWords));

// An alarm has its diff as a sentence, with [-removed-] and {+added+} words.
function alarmDetail(text) {
  if (!text.startsWith(REDESCRIBED)) return text;
  const pieces = text.slice(REDESCRIBED.length).split(/\[-(.*?)-\]|\{\+(.*?)\+\}/);
  const marked = (piece, index) => piece && (index % 3 ? h(index % 3 === 1 ? "del" : "ins", piece) : piece);
  return [REDESCRIBED, h("blockquote.text.diff", pieces.map(marked))];
}

// Where as many lines go as come, each pair also has its changed words marked.
function unifiedDiff(diff) {
  const lines = diff.trimEnd().split("\n");
  const start = Math.max(
    0,
    lines.findIndex((line) => line.startsWith("@@")),
  );
  const block = (group) => {
    if (!"+-".includes(group[0][0])) return h(group[0].startsWith("@@") ? "span.soft" : "span", group[0]);
    const [gone, come] = ["-", "+"].map((sign) =>
      group.filter((line) => line[0] === sign).map((line) => line.slice(1)),
    );
    const words = (line, n, hidden) =>
      gone.length === come.length
        ? wordChanges(gone[n], come[n]).map((change) => change.tag !== hidden && changedWords(change))
        : line;
    return [
      gone.map((line, n) => h("span.marked.bad", "-", words(line, n, "ins"))),
      come.map((line, n) => h("span.marked.good", "+", words(line, n, "del"))),
    ];
  };
  const blocks = [];
  for (const line of lines.slice(start)) {
    if (/^[+-]/.test(line) && /^[+-]/.test(blocks.at(-1)?.[0])) blocks.at(-1).push(line);
    else blocks.push([line]);
  }
  return h(
    "pre.lines.diff",
    lines.slice(0, start).map((line) => h("span.soft", line)),
    blocks.map(block),
  );
}
