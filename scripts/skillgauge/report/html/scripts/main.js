// Draws the page that the address names, and wires up the frame around it.

function currentPage() {
  const [name, id] = location.hash.slice(1).split("/");
  const skill = name === "skill" && report.skills.find((row) => skillAddress(row.path) === location.hash);
  if (skill) return ["skills", skillPage(skill)];
  if (name === "run" && runs.has(+id)) return ["runs", runPage(runs.get(+id))];
  if (name === "triggers") return [name, triggersPage()];
  if (name === "usage") return [name, usagePage()];
  if (name === "runs") return [name, runsPage()];
  const [only] = runs.size === 1 ? report.runs : [];
  if (!name && only && !["evaluate", "watch"].includes(only.command) && report.as_saved) return ["runs", runPage(only)];
  return name || report.skills.length ? ["skills", overviewPage()] : ["runs", runsPage()];
}

function show([tab, content]) {
  fill(document.querySelector("main"), content);
  for (const link of document.querySelectorAll("nav a")) link.ariaCurrent = link.hash === `#${tab}` ? "page" : null;
}

// Each history entry names a place, which keeps its nodes and so whatever the reader has opened or typed.
const places = new Map();
let entry;

function arrive() {
  entry = history.state ?? { place: Math.random() };
  history.replaceState(entry, "");
  if (!places.has(entry.place)) places.set(entry.place, { page: currentPage(), top: 0 });
  show(places.get(entry.place).page);
}

// An open dialog has an entry of its own, so that Back closes it and stays on the page.
function enterDetail() {
  if (!entry.isDetail) history.pushState((entry = { ...entry, isDetail: true }), "");
}

history.scrollRestoration = "manual";
addEventListener("pagehide", () => (history.scrollRestoration = "auto"));
addEventListener("popstate", () => {
  const [left, dialog] = [entry, document.querySelector("dialog")];
  if (history.state?.place === left.place) {
    entry = history.state;
    if (dialog.open) dialog.close();
    else if (left.isDetail) history.back(); // the dialog was closed already, so its entry is passed over
    return;
  }
  dialog.close();
  Object.assign(places.get(left.place), { top: scrollY, focus: document.activeElement });
  arrive();
  refreshFeedback();
  const { top, focus } = places.get(entry.place);
  const heading = Object.assign(document.querySelector("h1"), { tabIndex: -1 });
  (document.querySelector("main").contains(focus ?? null) ? focus : heading).focus({ preventScroll: true });
  scrollTo(0, top);
});
addEventListener("storage", refreshFeedback);
document.getElementById("close").addEventListener("click", () => document.querySelector("dialog").close());
document.getElementById("theme").addEventListener("click", () => {
  const { dataset } = document.documentElement;
  const isDark = dataset.theme ? dataset.theme === "dark" : matchMedia("(prefers-color-scheme: dark)").matches;
  dataset.theme = isDark ? "light" : "dark";
});
arrive();
