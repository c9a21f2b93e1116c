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
  return [
    usage.warnings.map((text) => notice(sentence(text))),
    usage.actions.map((action) => resultTable(action)),
    h("div.uses", resultTable({ ...usage.table, title: "Every skill" })),
    usage.notes.map((text) => note(text)),
    usage.file_tables.length > 0 && h("h3", "The files of each skill"),
    list(usage.file_tables, ([name, files]) => folded(name, () => resultTable(files), usage.file_tables.length === 1)),
  ];
}
