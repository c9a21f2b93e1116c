// The change that a search offers. A `tune` that 0.2.0 saved has only the diff, and so has `refine`.

const editReason = ({ file, reason }) => [h("code", shown(file)), reason && `: ${sentence(reason)}`];

function changeDetails({ diff, applied, result, edits = [], fixed = [], broken = [] }) {
  const isUnproven = result === "unproven";
  const fate = applied ? "was applied" : isUnproven ? "was not applied" : "--apply writes";
  const reasons = new Map(edits.filter((edit) => edit.reason).map((edit) => [`${edit.file} ${edit.reason}`, edit]));
  const cases = (word, names) =>
    names.length > 0 && folded(`${word}: ${counted(names.length, "case")}`, () => bullets(names), word === "Broken");
  return (
    diff !== "" && [
      h("h3", `The ${isUnproven ? "unproven " : ""}change, which ${fate}`),
      isUnproven &&
        !applied &&
        notice(
          broken.length
            ? "A case got worse, so this cannot be applied."
            : withCode("No case got worse, so `--apply --unproven` writes it if you agree with it."),
        ),
      bullets([...reasons.values()].map(editReason)),
      diff.split(/^(?=--- a\/.*\n\+\+\+ b\/.*\n@@ )/m).map(unifiedDiff),
      cases("Fixed", fixed),
      cases("Broken", broken),
    ]
  );
}
