// A run's events as the judge got them, with the quotes that prove a verdict highlighted.

const EVENT_KINDS = { user: "User", assistant: report.speaker, call: "Call", file: "File", note: "Note" };
// As in experiment/prompts.py, white space and the marks of Markdown are not compared.
const COMPARED = /[^\s*_`>]/g;

function runEvents(run, evidence) {
  return [
    note(
      "The judge's view, without the skill's load and the reading of its files. Long texts are cut. ",
      run.transcript && ["All of it is in ", h("code.text", run.transcript), "."],
    ),
    run.events.map((event, index) => eventItem(event, index + 1, evidence)),
  ];
}

function eventItem({ kind, title, text, result }, number, evidence) {
  const quotes = (evidence?.proof ?? []).filter((proof) => proof.event === number).map((proof) => proof.quote);
  // A quote may run on from the title into the text, and from there into the result.
  const spans = quotes.map((quote) => spanOf(quote, `${title}\n${text}\n${result ?? ""}`));
  const part = (words, start) => highlighted(words, start, spans.filter(Boolean));
  return h(
    `div.turn.event.${kind}${quotes.length ? ".cited" : ""}`,
    { "data-event": number, tabindex: -1 },
    h("b", `${number} · ${EVENT_KINDS[kind]} `, part(title, 0)),
    text && h(kind === "call" ? "pre" : "div.text", part(text, title.length + 1)),
    result != null && [
      kind === "call" && h("b", result ? "Result" : "Empty result"),
      result && h("pre", part(result, title.length + text.length + 2)),
    ],
    quotes.length > 0 && note(outcomeBadge(evidence), " ", evidence.note && sentence(evidence.note)),
    quotes.map((quote, index) => !spans[index] && note("The judge quoted ", h("q", quote))),
  );
}

function showEvent(holder, number) {
  const event = holder.querySelector(`[data-event="${number}"]`);
  event.focus({ preventScroll: true });
  (event.querySelector("mark") ?? event).scrollIntoView({ block: "center" });
}

// Return where a quote starts and ends in a text, or null.
function spanOf(quote, text) {
  const wanted = (quote.match(COMPARED) ?? []).join("");
  const exact = text.indexOf(quote.trim());
  if (exact >= 0) return [exact, exact + quote.trim().length];
  const kept = [...text.matchAll(COMPARED)];
  const start = kept.map(([unit]) => unit).join("").indexOf(wanted);
  return wanted && start >= 0 ? [kept[start].index, kept[start + wanted.length - 1].index + 1] : null;
}

// `spans` count from the start of a longer text, in which this one begins at `start`.
function highlighted(text, start, spans) {
  const pieces = [];
  let done = 0;
  for (const span of spans.toSorted((a, b) => a[0] - b[0])) {
    const [from, to] = [Math.max(span[0] - start, done), Math.min(span[1] - start, text.length)];
    if (from >= to) continue;
    pieces.push(text.slice(done, from), h("mark", text.slice(from, to)));
    done = to;
  }
  return [pieces, text.slice(done)];
}
