// Feedback on outputs, kept in the browser and exported as skill-creator's feedback.json.

const typed = new Map();

// Feedback is kept under its output's key, so it follows the output into any run that reuses it.
// Another tab may have written since, so the browser's copy is read before every use.
function savedReview(key) {
  const [saved, own] = [stored("feedback", key), typed.get(key)];
  return own && !(saved?.timestamp >= own.timestamp) ? own : saved;
}

function saveReview(key, review) {
  typed.set(key, review);
  store(review, "feedback", key);
}

const storageKey = (key) => JSON.stringify(["skillgauge", ...key]);
const store = (value, ...key) => storage((kept) => kept.setItem(storageKey(key), JSON.stringify(value)));
const stored = (...key) => storage((kept) => JSON.parse(kept.getItem(storageKey(key))));

function refreshFeedback() {
  for (const box of document.querySelectorAll("textarea")) {
    const text = savedReview(box.name)?.feedback ?? "";
    if (box.value !== text) box.value = text;
  }
}

// The boxes of one skill's outputs in one run, which is what a skill-creator workspace holds.
function reviewsOf(run, path, skillName, tasks) {
  const made = tasks.flatMap((task) =>
    Object.entries(task.runs).flatMap(([arm, trials]) => trials.map((trial) => ({ task, arm, trial }))),
  );
  // Reports up to 0.2.0 kept feedback by run.
  const earlier = stored(run.run, run.started_at, path) ?? {};
  for (const { trial } of made) {
    if (earlier[trial.review_id] && !savedReview(trial.output_id))
      saveReview(trial.output_id, earlier[trial.review_id]);
  }
  const box = ({ output_id: key }, arm) => {
    const oninput = (event) => {
      saveReview(key, { feedback: event.target.value, timestamp: new Date().toISOString() });
      refreshFeedback();
    };
    return h(
      "label",
      run.compare ? `Your feedback on the ${arm} version` : "Your feedback",
      h("textarea", { name: key, rows: 2, oninput }, savedReview(key)?.feedback),
    );
  };
  const review = ({ task, arm, trial }) => {
    const { feedback, timestamp } = savedReview(trial.output_id) ?? {};
    const version = run.compare && { version: arm, version_source: run.compare[arm] };
    return feedback?.trim() ? { run_id: trial.review_id, feedback, timestamp, prompt: task.prompt, ...version } : [];
  };
  const exporter = () => {
    const hint = ["Then give it to ", h("code", "skillgauge refine"), " as ", h("code", "--feedback"), "."];
    const status = h("span.soft", { "aria-live": "polite" }, hint);
    const onclick = () => {
      const written = made.flatMap(review);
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
