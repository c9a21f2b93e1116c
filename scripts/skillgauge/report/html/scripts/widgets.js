// The parts that views share.

const PAGE_ROWS = 100;
const SIGNS = { good: "✓", bad: "✕", warn: "!", plain: "○", info: "●" };
// The colours of a record's own words. What a whole result shows comes with its tone: see conclusionBadge.
const TONES = {
  info: ["measured"],
  good: ["pass", "kept", "right"],
  bad: ["fail", "error", "wrong", "floor", "does not load", "leak", "regression"],
  warn: ["unmeasured", "warning", "stale", "aged", "rejected", "refused", "lost"],
};
const WORDING = {
  "does not load": "Does not load",
  unmeasured: "not measured",
  missing: "not measured",
  stale: "out of date",
  aged: "older set-up",
  floor: "limits the score",
  regression: "got worse",
  drafted: "drafted by a model",
};
const toneOf = (word) => Object.keys(TONES).find((tone) => TONES[tone].includes(word)) ?? "plain";
const conclusionBadge = ({ label, tone }) => h(`span.badge.${tone}`, `${SIGNS[tone]} ${label}`);
const badge = (word, label = WORDING[word] ?? word) => conclusionBadge({ label, tone: toneOf(word) });
const soft = (...children) => h("span.soft", children);
const note = (...children) => h("p.soft", children);
const notice = (...children) => h("p.notice", children);
// For our own advice, which marks commands and keys with backticks.
const withCode = (text) => text.split(/`([^`]+)`/).map((piece, index) => (index % 2 ? h("code", piece) : piece));
const warningNotices = ({ warnings = [] }) => warnings.map((text) => notice(withCode(sentence(text))));
const section = (title, ...children) => h("section", h("h2", title), children);
function goTo(target) {
  Object.assign(target.querySelector("h2"), { tabIndex: -1 }).focus();
  target.scrollIntoView();
}
const bullets = (items) =>
  items.length > 0 &&
  h(
    "ul",
    items.map((item) => h("li", item)),
  );
const turn = (role, ...children) =>
  h(`div.turn.${role}`, h("b", role === "user" ? "User: " : `${report.speaker}: `), children);
const subagentTurn = (name, text) => h("div.turn.subagent", h("b", `Subagent ${name}: `), h("span.text", text));
const conversation = (lines) => lines.map((line) => turn(line.role, h("span.text", line.text)));
const tile = (label, figure, more) => h("div.tile", h("div.soft", label), h("div.figure", figure), h("div.soft", more));
const runLink = (id) => (runs.has(id) ? h("a", { href: `#run/${id}` }, `run ${id}`) : `run ${id}`);
const skillAddress = (path) => `#skill/${encodeURIComponent(shown(path).toWellFormed())}`;
const nameAt = (path, name) => (skillAt.get(path)?.has_namesake ? skillAt.get(path).name : name);
const skillLink = (path, name) => (skillAt.has(path) ? h("a", { href: skillAddress(path) }, nameAt(path, name)) : name);
const alarmNotice = (alarm, ...lead) => h("div.notice.bad", lead, alarm.text, bullets(alarm.details.map(alarmDetail)));

// A disclosure whose body is built when it first opens.
function folded(summary, build, open = false) {
  const body = h("div", open && build());
  const ontoggle = () => body.hasChildNodes() || fill(body, build());
  return h("details", { open, ontoggle }, h("summary", summary), body);
}

// Append rows to a holder a page at a time. Returns the button that adds the next page.
function paged(holder, rows, build, size = PAGE_ROWS) {
  let count = 0;
  const addPage = () => {
    const added = rows.slice(count, (count += size)).map(build);
    holder.append(...added);
    // The button moves down or goes, so the keyboard goes on from the first new row.
    if (count > size) Object.assign(added[0], { tabIndex: -1 }).focus();
    button.hidden = count >= rows.length;
    button.textContent = `Show more (${integer(rows.length - count)} left)`;
  };
  const button = h("button.more", { type: "button", onclick: addPage });
  addPage();
  return button;
}

function list(rows, build, size) {
  const holder = h("div");
  return [holder, paged(holder, rows, build, size)];
}

// On a phone, each row of a wide table becomes a card, with the heads as labels.
function table(heads, rows, cells = (row) => row, { mayStack = true } = {}) {
  const body = h("tbody");
  const label = (column) => ({ "data-label": heads[column]?.textContent ?? heads[column] });
  const more = paged(body, rows, (row) =>
    h(
      "tr",
      cells(row).map((cell, column) => h("td", label(column), h("div", cell))),
    ),
  );
  const head = h(
    "tr",
    heads.map((name) => (name instanceof Node ? name : h("th", { scope: "col" }, name))),
  );
  const selector = mayStack && heads.length > 2 ? "table.stacks" : "table";
  return [h("div.scroll", h(selector, heads.length > 0 && h("thead", head), body)), more];
}

// A bar on a scale of 0 to 100, with a line at `mark`. The figure is always written beside it.
function track({ from = 0, to, mark, dot, tone }) {
  const at = (value) => `${Math.max(0, Math.min(100, value))}%`;
  return h(
    `span.track.${tone}`,
    { "aria-hidden": "true" },
    to != null && h("span.fill", { style: { left: at(from), width: at(Math.min(100, to) - Math.max(0, from)) } }),
    mark != null && h("span.mark", { style: { left: at(mark) } }),
    dot != null && h("span.dot", { style: { left: at(dot) } }),
  );
}
