// Search boxes and menus. What they hold is kept in the address, so that Back, a reload and a link all agree with them.

const folding = (text) => text.normalize("NFKC").toLowerCase();
const addressOf = (tab, chosen) => `#${tab}/${new URLSearchParams(chosen)}`;

function hasWords(text, search) {
  const folded = folding(text);
  return folding(search)
    .split(/\s+/)
    .every((word) => folded.includes(word));
}

// `menus` gives each menu's label and its options as [value, text]. `draw` gets what is chosen, and what just changed.
function filterBar(tab, { label, placeholder, menus, others = {} }, draw) {
  const control = (selector, key, attributes, ...children) =>
    h(selector, { ...attributes, oninput: (event) => update({ [key]: event.target.value }) }, children);
  const controls = { search: control("input", "search", { type: "search", "aria-label": label, placeholder }) };
  for (const [key, [name, options]] of Object.entries(menus)) {
    const items = options.map(([value, text]) => h("option", { value }, text));
    controls[key] = control("select", key, { "aria-label": name }, items);
  }
  const defaults = {
    ...Object.fromEntries(Object.entries(controls).map(([key, { value }]) => [key, value])),
    ...others,
  };
  const given = new URLSearchParams(location.hash.split("/")[1]);
  const chosen = Object.fromEntries(Object.entries(defaults).map(([key, value]) => [key, given.get(key) ?? value]));
  const count = h("span.soft", { role: "status" });
  const show = (change) => {
    for (const [key, input] of Object.entries(controls)) {
      if (input.value !== chosen[key]) input.value = chosen[key];
      if (input.selectedIndex < 0) input.value = chosen[key] = defaults[key];
    }
    fill(count, draw(chosen, change));
  };
  const update = (change) => {
    Object.assign(chosen, change);
    const set = Object.entries(chosen).filter(([key, value]) => value !== defaults[key]);
    show(change);
    history.replaceState(history.state, "", set.length ? addressOf(tab, set) : `#${tab}`);
  };
  show({});
  return { bar: h("div.row.filters", Object.values(controls), count), update };
}
