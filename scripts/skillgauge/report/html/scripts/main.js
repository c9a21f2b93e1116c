// Draws the page that the address names, and wires up the frame around it.

function currentPage() {
  const [name, id] = location.hash.slice(1).split("/");
  const skill = name === "skill" && report.skills.find((one) => skillAddress(one.path) === location.hash);
  if (skill) return ["skills", skillPage(skill)];
  if (name === "run" && runs.has(+id)) return ["runs", runPage(runs.get(+id))];
  if (name === "triggers") return [name, triggersPage()];
  if (name === "usage") return [name, usagePage()];
  if (name === "runs") return [name, runsPage()];
  const [only] = runs.size === 1 ? report.runs : [];
  if (!name && only && !["evaluate", "watch"].includes(only.command) && report.as_saved) return ["runs", runPage(only)];
  return name || report.skills.length ? ["skills", overviewPage()] : ["runs", runsPage()];
}

function draw() {
  const [tab, content] = currentPage();
  document.querySelector("dialog").close();
  fill(document.querySelector("main"), content);
  for (const link of document.querySelectorAll("nav a")) link.ariaCurrent = link.hash === `#${tab}` ? "page" : null;
}

addEventListener("hashchange", () => {
  draw();
  Object.assign(document.querySelector("h1"), { tabIndex: -1 }).focus();
  scrollTo(0, 0);
});
document.getElementById("close").addEventListener("click", () => document.querySelector("dialog").close());
document.getElementById("theme").addEventListener("click", () => {
  const { dataset } = document.documentElement;
  const isDark = dataset.theme ? dataset.theme === "dark" : matchMedia("(prefers-color-scheme: dark)").matches;
  dataset.theme = isDark ? "light" : "dark";
});
draw();
