// Tool calls, and the turns that come before a case's prompt.

const asText = (value) => (typeof value === "string" ? value : JSON.stringify(value, null, 1));

// An input that was cut short is no longer JSON, and is shown as it is.
function inputOf(call) {
  try {
    return { ...JSON.parse(call.input) };
  } catch {
    return { input: call.input };
  }
}

function toolCall(call) {
  const input = inputOf(call);
  const given = call.name === "AskUserQuestion" && input.questions;
  const questions = Array.isArray(given) && given.every((asked) => typeof asked?.question === "string") && given;
  const fields = Object.entries(input);
  const gist = questions ? "" : fields.map(([, value]) => asText(value)).join(", ");
  const summary = [
    h("code", call.name),
    call.subagent && soft(`by the subagent ${call.subagent}`),
    call.refused ? badge("refused") : call.failed && badge("error"),
    soft(clipped(gist.replace(/\s+/g, " "))),
  ];
  const body = () => [
    questions ? questions.map(askedQuestion) : fields.map(([name, value]) => [soft(name), h("pre", asText(value))]),
    call.result && [soft(questions ? "Answer" : "Result"), h("pre", call.result)],
  ];
  return h("div.call", folded(summary, body, Boolean(questions)));
}

function askedQuestion({ question, options, multiSelect }) {
  const option = (offered) => [
    h("b", asText(offered?.label ?? offered)),
    offered?.description && `: ${asText(offered.description)}`,
  ];
  return [
    h("p", question, multiSelect && soft(" Several answers are allowed.")),
    Array.isArray(options) && bullets(options.map(option)),
  ];
}

// `earlier` is a trigger case or a task's trial.
function opening(prompt, { history: lines = [], history_calls: calls = [] } = {}) {
  const callsAfter = (count) => calls.filter((call) => call.after === count).map(toolCall);
  return [
    lines.length + calls.length > 0 && [
      note("Earlier in the conversation"),
      callsAfter(0),
      lines.map((line, index) => [conversation([line]), callsAfter(index + 1)]),
      note("The prompt"),
    ],
    conversation([{ role: "user", text: prompt }]),
  ];
}

const taskOpening = (task) =>
  opening(
    task.prompt,
    Object.values(task.runs)
      .flat()
      .find((trial) => trial.history || trial.history_calls),
  );
