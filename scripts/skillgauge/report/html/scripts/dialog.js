// The dialog. Each view in it has an entry in the browser's history, so that Back returns to the view before.

const dialog = document.querySelector("dialog");
// The views that are open, by the depth of their entry. They keep their nodes, and so what the reader has unfolded.
const details = new Map();

// A figure that opens what lies behind it.
function drill(label, title, build, attributes = {}) {
  const onclick = (click) => openDetail(title, build(), click.currentTarget);
  return h("button.drill", { type: "button", "aria-haspopup": "dialog", onclick, ...attributes }, label);
}

function openDetail(title, content, opener) {
  if (dialog.open) Object.assign(details.get(entry.depth), { top: dialog.scrollTop, focus: opener });
  else details.clear();
  if (dialog.open || !entry.depth) history.pushState((entry = { ...entry, depth: (entry.depth ?? 0) + 1 }), "");
  details.set(entry.depth, { title, content, top: 0 });
  showDetail();
}

function showDetail() {
  const { title, content, top, focus } = details.get(entry.depth);
  fill(document.getElementById("detail-title"), title);
  fill(document.getElementById("detail"), content);
  document.getElementById("back").hidden = !details.has(entry.depth - 1);
  if (!dialog.open) dialog.showModal();
  (focus ?? document.getElementById("close")).focus();
  dialog.scrollTop = top;
  refreshFeedback();
}

// The reader went back or forward from the entry `left`, within one page.
function moveAmongDetails(left) {
  if (dialog.open && details.has(entry.depth)) showDetail();
  else if (dialog.open) dialog.close();
  else if (left.depth > (entry.depth ?? 0)) history.back(); // the dialog was closed already, so its entry is passed over
}
