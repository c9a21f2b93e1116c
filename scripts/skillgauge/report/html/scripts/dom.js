// Building elements. Strings only ever become text nodes, so nobody's text can become markup.

function element(node, attributes, children) {
  for (const [name, value] of Object.entries(attributes)) {
    if (name.startsWith("on")) node.addEventListener(name.slice(2), value);
    else if (name === "style") Object.entries(value).forEach((rule) => node.style.setProperty(...rule));
    else if (value != null && value !== false) node.setAttribute(name, value);
  }
  return fill(node, children);
}

function fill(node, ...children) {
  node.replaceChildren();
  for (const child of children.flat(Infinity)) if (child != null && child !== false) node.append(child);
  return node;
}

// h("p.soft", {title: "optional attributes"}, "text", [more, children])
function h(selector, ...children) {
  const [tag, ...classes] = selector.split(".");
  const attributes = children[0]?.constructor === Object ? children.shift() : {};
  return element(document.createElement(tag), { class: classes.join(" ") || null, ...attributes }, children);
}

function svg(tag, attributes, ...children) {
  return element(document.createElementNS("http://www.w3.org/2000/svg", tag), attributes, children);
}
