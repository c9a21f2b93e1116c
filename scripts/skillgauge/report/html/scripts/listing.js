// How much of the skill list's room is used, and which descriptions reach the model.

function listingSection(record) {
  const host = hostTitle(record.host);
  const source = record.reason
    ? notice(withCode(`Not measured: ${sentence(record.reason)}`))
    : note(
        `The model chooses from a list of skills, which has limited room. This is the list that ${record.model} receives from ${host} ${record.cli_version}, captured when this report was written.`,
        record.names_only && ` ${host} shows the model only the names.`,
      );
  return section(
    `Listing budget${record.model ? ` on ${record.model}` : ""}${record.host === "claude" ? "" : ` in ${host}`}`,
    source,
    list(record.listings, listingDetails, 10),
  );
}

function listingDetails(listing) {
  const { budget_chars: budget, wanted_chars: wanted, used_chars: used, shorten_to_chars: limit } = listing;
  const scale = 100 / Math.max(budget, wanted);
  const figure = `${integer(used)}${budget ? ` of ${integer(budget)}` : ""} characters`;
  const received = (label, path) => {
    const skill = listing.skills.find((row) => row.path === path);
    return drill(label, `${skill.listed_name}, as received`, () =>
      h("p.text", skill.received || skill.load_problem || skill.unscanned || "The model gets no description."),
    );
  };
  return h(
    "div",
    h(
      "h3",
      `${listing.name}: `,
      drill(figure, "The list, as the model receives it", () => h("pre", listing.text)),
    ),
    budget != null && track({ to: wanted * scale, mark: budget * scale, tone: wanted > budget ? "bad" : "good" }),
    note(
      `That includes ${counted(listing.other_entries, "other skill")}, built-in ones among them. `,
      budget == null ? "The budget is not known." : "The line marks the budget.",
    ),
    budget != null &&
      wanted > budget &&
      notice(
        `The whole list needs ${integer(wanted)} characters, ${integer(wanted - budget)} too many.`,
        limit && ` Keep each description to ${integer(limit)} characters and they all fit.`,
      ),
    resultTable(listing.table, { received }),
  );
}
