// Does for a button what the site's script would have done: shows the menu or panel that it opens.

const CONTROL = `button, input[type=button i], [role=button], [role=tab], [aria-expanded],
  [aria-controls], [data-toggle], [data-bs-toggle], [data-sitecopy-control]`;
const NATIVE = `a[href]:not([data-sitecopy-control]), label, summary, select, textarea, video, audio,
  input:not([type=button i]), [popovertarget], [commandfor], [contenteditable]`;
const OPENER = "[aria-expanded], [aria-haspopup]";
const MENU_NAME = /menu|nav|burger|bars/i;
const SHOWN = {
  display: "block",
  visibility: "visible",
  opacity: "1",
  height: "auto",
  "max-height": "none",
};

/** For each panel that was opened, what undoes that. */
const closers = new WeakMap();

function isSeen(node) {
  const box = node.getBoundingClientRect();
  const view = node.ownerDocument.defaultView;
  if (box.right <= 0 || box.left >= view.innerWidth || box.width < 2 || box.height < 2)
    return false;
  if (view.getComputedStyle(node).visibility !== "visible") return false;
  for (let outer = node; outer; outer = outer.parentElement) {
    const { opacity, overflow } = view.getComputedStyle(outer);
    const isShut = /hidden|clip/.test(overflow) && !(outer.offsetHeight && outer.offsetWidth);
    if (opacity === "0" || isShut) return false;
  }
  return true;
}

const labelOf = (link) =>
  link.textContent.trim() || link.ariaLabel || link.title || link.querySelector("img")?.alt;

const linksIn = (node) =>
  [...node.querySelectorAll("a[href]:not([data-sitecopy-control])")].filter(labelOf);

const lengthOf = (node) => node.textContent.replace(/\s/g, "").length;

const isMenu = (node) =>
  2 * linksIn(node).reduce((sum, link) => sum + lengthOf(link), 0) > lengthOf(node);

/** What the control names, or else the hidden element that follows it. */
function panelOf(control) {
  const { target, bsTarget, sitecopyControl } = control.dataset;
  const root = control.getRootNode();
  const ids = `${control.getAttribute("aria-controls") ?? ""} ${sitecopyControl ?? ""}`.split(" ");
  const found = ids.map((id) => root.getElementById(id));
  try {
    found.push(root.querySelector(target ?? bsTarget));
  } catch {
    // It is no selector.
  }
  const next = control.nextElementSibling ?? control.parentElement?.nextElementSibling;
  const isPanel = next && !next.matches("style") && (closers.has(next) || !isSeen(next));
  return [...found, isPanel && next].find((panel) => panel && lengthOf(panel));
}

/** The hidden links nearest to a control that seems to be for a menu. */
function linksNear(control) {
  const name = `${control.id} ${control.getAttribute("class")} ${control.ariaLabel}`;
  const isForMenu = control.matches(OPENER) || MENU_NAME.test(`${name} ${control.textContent}`);
  for (let outer = control; isForMenu && outer; outer = outer.parentElement) {
    const unseen = linksIn(outer).filter((link) => !isSeen(link));
    if (unseen.length > 1) return unseen;
  }
  return [];
}

/** Each theme opens its menu in a way of its own, so the links are shown in our box. */
function showMenu(links) {
  const depthOf = (node) => (node ? 1 + depthOf(node.parentElement.closest("li")) : 0);
  const depths = links.map((link) => depthOf(link.closest("li")) || 1);
  const least = depths.reduce((a, b) => Math.min(a, b));
  const items = links.map((link, place) => {
    const copy = element("a", { href: link.getAttribute("href"), dir: "auto" }, labelOf(link));
    if (link.download) copy.download = link.download;
    return element("li", { style: `margin-inline-start: ${depths[place] - least}em` }, copy);
  });
  showDialog("Menu", element("ul", {}, ...items));
}

function toggle(control, panel) {
  const close = closers.get(panel);
  control.setAttribute("aria-expanded", !close);
  if (close) return close();
  const { hidden, style } = panel;
  const before = style.cssText;
  closers.set(panel, () => {
    closers.delete(panel);
    panel.hidden = hidden;
    style.cssText = before;
  });
  panel.hidden = false;
  for (const [name, value] of Object.entries(SHOWN)) style.setProperty(name, value, "important");
}

function chooseTab(tab, panel) {
  for (const other of tab.closest("[role=tablist]")?.querySelectorAll("[role=tab]") ?? []) {
    other.setAttribute("aria-selected", other === tab);
    panelOf(other)?.style.setProperty("display", "none", "important");
  }
  closers.delete(panel);
  toggle(tab, panel);
}

/** A box that is ticked opens some menus with no script, and a script would have closed them. */
function closeMenus() {
  openDialog?.close();
  for (const box of document.querySelectorAll(`[type=checkbox i]:is(${CONTROL})`)) {
    box.checked = box.defaultChecked;
  }
}

/** The reader's click on something that has a script's sign, or the pointer of a link. */
function controlOf(target) {
  const control = target.closest(`${CONTROL}, ${NATIVE}`);
  if (control) {
    const isNative = control.matches(NATIVE) || (control.form && control.type !== "button");
    return isNative ? null : control;
  }
  const isPointed = (node) => node && getComputedStyle(node).cursor === "pointer";
  let outer = isPointed(target) ? target : null;
  while (isPointed(outer?.parentElement)) outer = outer.parentElement;
  return outer;
}

function onClick(event) {
  const [target] = event.composedPath();
  const control = target.closest && controlOf(target);
  if (!control) return;
  const panel = panelOf(control);
  const isOpen = panel && !closers.has(panel) && isSeen(panel);
  if (isOpen && (control.href || isMenu(panel) || control.matches("[role=tab]"))) return;
  event.preventDefault();
  if (panel && !isOpen) {
    if (control.matches("[role=tab]")) chooseTab(control, panel);
    else if (isMenu(panel)) showMenu(linksIn(panel));
    else toggle(control, panel);
    return;
  }
  const links = linksNear(control);
  if (links.length) showMenu(links);
  else showNotice("This control needs the site's scripts, which do not run in this file.");
}
