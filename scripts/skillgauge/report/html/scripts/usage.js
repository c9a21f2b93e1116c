// Which skills real conversations used, and what to act on.

function usagePage() {
  const counting = report.runs.filter((run) => run.usage);
  const command = h("code", "skillgauge usage");
  return [
    h("h1", "Usage"),
    !counting.length && notice("No use has been counted yet. ", command, " reads your transcripts."),
    counting.length > 0 &&
      report.uncounted.length > 0 &&
      notice(`Partial: no run of `, command, ` covers ${report.uncounted.join(", ")}.`),
    counting.map((run) => resultSection("usage", run)),
  ];
}

function usageDetails({ usage }) {
  const action = (one) => [h("h3", one.title), note(withCode(one.advice)), table(["Skill", "Seen"], one.rows)];
  const cells = (row) => [
    skillLink(row.path, row.name),
    integer(row.by_model),
    integer(row.by_user),
    integer(row.failed),
    row.last_used ? moment(row.last_used) : row.by_model + row.by_user ? "unknown" : "never",
    integer(row.tokens),
    row.installed == null ? "unknown" : row.installed ? "yes" : row.path ? "no" : "not on disk",
  ];
  const heads = ["Skill", "By model", "By hand", "Failed", "Last used", "Tokens", "Installed"];
  return [
    usage.warnings.map((text) => notice(sentence(text))),
    usage.actions.map(action),
    usage.skills.length > 0 && [h("h3", "Every skill"), h("div.uses", table(heads, usage.skills, cells))],
    usage.notes.map((text) => note(text)),
  ];
}
