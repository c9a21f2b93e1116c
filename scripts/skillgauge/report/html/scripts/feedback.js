// Feedback on outputs, kept in the browser and exported as skill-creator's feedback.json.

const reviewSets = new Map();

// Another tab may have written since, so the browser's copy is read before every use.
function savedReviews(key) {
  const saved = storage((store) => JSON.parse(store.getItem(key))) ?? {};
  const reviews = reviewSets.get(key) ?? {};
  for (const [id, one] of Object.entries(saved)) if (!(reviews[id]?.timestamp > one.timestamp)) reviews[id] = one;
  return reviewSets.set(key, reviews).get(key);
}

function refreshFeedback() {
  for (const box of document.querySelectorAll("textarea")) {
    const text = savedReviews(box.dataset.set)[box.name]?.feedback ?? "";
    if (box.value !== text) box.value = text;
  }
}

// A workspace holds one skill's outputs of one run, and ids repeat between workspaces, so each has its own set.
function reviewsOf(run, path, skillName) {
  const key = JSON.stringify(["skillgauge", run.run, run.started_at, path]);
  const box = (id, arm) => {
    const version = run.compare && { version: arm, version_source: run.compare[arm] };
    const oninput = (event) => {
      const reviews = savedReviews(key);
      reviews[id] = { run_id: id, feedback: event.target.value, timestamp: new Date().toISOString(), ...version };
      storage((store) => store.setItem(key, JSON.stringify(reviews)));
      refreshFeedback();
    };
    return h(
      "label",
      version ? `Your feedback on the ${arm} version` : "Your feedback",
      h("textarea", { name: id, "data-set": key, rows: 2, oninput }, savedReviews(key)[id]?.feedback),
    );
  };
  const exporter = () => {
    const hint = ["Then give it to ", h("code", "skillgauge refine"), " as ", h("code", "--feedback"), "."];
    const status = h("span.soft", { "aria-live": "polite" }, hint);
    const onclick = () => {
      const written = Object.values(savedReviews(key)).filter((one) => one.feedback.trim());
      if (written.length) download({ reviews: written, status: "complete", skill_name: skillName });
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
