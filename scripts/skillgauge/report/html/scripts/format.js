// Numbers and paths as text. Null is "not measured", never zero.

const NOT_MEASURED = "not measured";
const known = (format) => (value) => (value == null ? NOT_MEASURED : format(value));
// Rounded down, so that a score under the gate is never shown as the gate.
const whole = known((score) => String(Math.floor(score)));
// A half goes to the even neighbour, as in the sentences that Python wrote.
const hundredths = (share) =>
  Math.abs(100 * share).toLocaleString("en", { maximumFractionDigits: 0, roundingMode: "halfEven" });
const percent = known((share) => `${hundredths(share)}%`);
const points = known((share) => `${share < 0 ? "−" : "+"}${hundredths(share)}`);
const decimal = known((value) => value.toFixed(1));
const integer = known((value) => Math.round(value).toLocaleString("en"));
const dollars = known((value) => `$${value.toFixed(value < 0.1 ? 3 : 2)}`);
const counted = (number, noun) => `${integer(number)} ${noun}${number === 1 ? "" : "s"}`;
const moment = (time) => new Date(time).toLocaleString([], { dateStyle: "medium", timeStyle: "short" });
const capital = (text) => text.charAt(0).toUpperCase() + text.slice(1);
const sentence = (text) => (/[.!?。]"?$/.test(text) ? text : `${text}.`).replace(/^[a-z]+(?=[ ,;])/, capital);
const total = (rows, part) => rows.reduce((sum, row) => sum + part(row), 0);

const clipped = (text, most = 80) => (text.length > most ? `${text.slice(0, most - 1).toWellFormed()}…` : text);
const measuredIn = (counts) => (counts ? counts.passed + counts.failed : 0);

function tally(counts) {
  const measured = measuredIn(counts);
  if (!measured) return NOT_MEASURED;
  return `${counts.passed}/${measured}${counts.unmeasured ? `, ${counts.unmeasured} not measured` : ""}`;
}

function shown(path) {
  return path === report.root
    ? report.title
    : path.startsWith(`${report.root}/`)
      ? path.slice(report.root.length + 1)
      : path;
}
