// Feedback on outputs, kept in the browser and exported as skill-creator's feedback.json.

const reviewSets = new Map();

// A workspace holds one skill's outputs of one run, and ids repeat between workspaces, so each has its own set.
function reviewsOf(run, path) {
  const key = JSON.stringify(["skillgauge", run.run, run.started_at, path]);
  if (!reviewSets.has(key)) reviewSets.set(key, JSON.parse(storage((store) => store.getItem(key)) ?? "{}"));
  const reviews = reviewSets.get(key);
  const box = (id) => {
    const oninput = (event) => {
      reviews[id] = { run_id: id, feedback: event.target.value, timestamp: new Date().toISOString() };
      storage((store) => store.setItem(key, JSON.stringify(reviews)));
      for (const twin of document.querySelectorAll("textarea")) {
        if (twin !== event.target && twin.name === key + id) twin.value = event.target.value;
      }
    };
    return h("label", "Your feedback", h("textarea", { name: key + id, rows: 2, oninput }, reviews[id]?.feedback));
  };
  const exporter = () => {
    const hint = ["Then give it to ", h("code", "skillgauge refine"), " as ", h("code", "--feedback"), "."];
    const status = h("span.soft", { "aria-live": "polite" }, hint);
    const onclick = () => {
      const written = Object.values(reviews).filter((one) => one.feedback.trim());
      if (written.length) download({ reviews: written, status: "complete" });
      fill(status, written.length ? hint : "Every feedback box is still empty.");
    };
    return h("p.row", h("button", { type: "button", onclick }, "Export feedback.json"), status);
  };
  return { box, exporter };
}

// A browser may deny storage to a local file. Feedback then lasts until the page is closed.
function storage(use) {
  try {
    return use(localStorage);
  } catch {
    return null;
  }
}

function download(content) {
  const href = URL.createObjectURL(new Blob([JSON.stringify(content, null, 2)], { type: "application/json" }));
  h("a", { href, download: "feedback.json" }).click();
}
