// Draws the page that the address names, and wires up the frame around it.

const TABS = {
  skills: overviewPage,
  findings: findingsPage,
  triggers: triggersPage,
  tasks: tasksPage,
  explain: explainPage,
  improve: improvePage,
  hosts: hostsPage,
  usage: usagePage,
  runs: runsPage,
};

function currentPage() {
  const [name, id] = location.hash.slice(1).split("/");
  const skill = name === "skill" && report.skills.find((row) => skillAddress(row.path) === location.hash);
  if (skill) return ["skills", skillPage(skill)];
  if (name === "run" && runs.has(+id)) return ["runs", runPage(runs.get(+id))];
  if (Object.hasOwn(TABS, name)) return [name, TABS[name]()];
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

history.scrollRestoration = "manual";
addEventListener("pagehide", () => (history.scrollRestoration = "auto"));
addEventListener("popstate", () => {
  const left = entry;
  if (history.state?.place === left.place) {
    entry = history.state;
    return moveAmongDetails(left);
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
document.getElementById("close").addEventListener("click", () => dialog.close());
document.getElementById("back").addEventListener("click", () => history.back());

const { dataset } = document.documentElement;
dataset.theme = stored("theme") ?? "";
document.getElementById("theme").addEventListener("click", () => {
  const isDark = dataset.theme ? dataset.theme === "dark" : matchMedia("(prefers-color-scheme: dark)").matches;
  store((dataset.theme = isDark ? "light" : "dark"), "theme");
});
fill(
  document.querySelector("nav"),
  Object.keys(TABS).map((tab) => h("a", { href: `#${tab}` }, capital(tab))),
);
arrive();
