// Every screen is plain HTML and works without this. It keeps a changing screen up to date, and
// adds a few conveniences.
"use strict";

const main = document.querySelector("main");
const MOST_ROWS = 40;

const keyOf = (node) => node.dataset?.key ?? (node.id || null);
const isAlike = (one, other) => one.nodeName === other.nodeName && keyOf(one) === keyOf(other);

/** Changes only what differs, so that the focus, a selection and what was typed all stay. */
function morph(old, fresh) {
  if (old.nodeType !== Node.ELEMENT_NODE) {
    if (old.nodeValue !== fresh.nodeValue) old.nodeValue = fresh.nodeValue;
    return;
  }
  if (old.hasAttribute("data-fixed") && fresh.hasAttribute("data-fixed")) return;
  for (const name of new Set([...old.getAttributeNames(), ...fresh.getAttributeNames()])) {
    const value = fresh.getAttribute(name);
    if (name === "open" || value === old.getAttribute(name)) continue;
    if (value === null) old.removeAttribute(name);
    else old.setAttribute(name, value);
  }
  const isInUse = old.matches("[data-steady]:is(:hover, :has(:focus-visible))");
  (isInUse ? morphInPlace : morphChildren)(old, fresh);
}

function morphChildren(old, fresh) {
  let next = old.firstChild;
  for (const wanted of [...fresh.childNodes]) {
    let match = next;
    while (match && !isAlike(match, wanted) && keyOf(wanted) !== null) match = match.nextSibling;
    if (!match || !isAlike(match, wanted)) {
      old.insertBefore(wanted, next);
      continue;
    }
    while (next !== match) next = removed(next);
    morph(match, wanted);
    next = match.nextSibling;
  }
  while (next) next = removed(next);
}

/** Gives the node that followed it. */
function removed(node) {
  const next = node.nextSibling;
  node.remove();
  return next;
}

/** No row may move under the pointer, or a press would exclude another pattern than was meant. */
function morphInPlace(old, fresh) {
  const wanted = new Map([...fresh.children].map((row) => [keyOf(row), row]));
  for (const row of old.children) {
    if (wanted.has(keyOf(row))) morph(row, wanted.get(keyOf(row)));
    else for (const button of row.querySelectorAll("button")) button.disabled = true;
    wanted.delete(keyOf(row));
  }
  wanted.delete(""); // which says that there are no rows
  if (old.children.length < MOST_ROWS) old.append(...wanted.values());
}

let isLeaving = false;

async function refresh() {
  if (!document.hidden && !isLeaving) {
    const answer = await fetch(location.href).catch(() => null);
    const isClosed = !answer || answer.status === 403;
    document.getElementById("closed").hidden = !isClosed;
    if (!isClosed) {
      const page = new DOMParser().parseFromString(await answer.text(), "text/html");
      document.title = page.title;
      morph(main, page.querySelector("main"));
    }
  }
  if (main.hasAttribute("data-live")) setTimeout(refresh, 700);
}

function findOptions(typed) {
  const words = typed.toLowerCase().split(/\s+/).filter(Boolean);
  for (const option of document.querySelectorAll(".option")) {
    const text = option.firstElementChild.textContent.toLowerCase();
    option.hidden = !words.every((word) => text.includes(word));
  }
  for (const group of document.querySelectorAll(".group")) {
    group.hidden = !group.querySelector(".option:not([hidden])");
    group.open = words.length > 0;
  }
  document.getElementById("no-option").hidden = !!document.querySelector(".group:not([hidden])");
}

addEventListener("input", ({ target }) => target.id === "find-option" && findOptions(target.value));

addEventListener("keydown", (event) => {
  const { id, dataset } = event.target;
  if (event.key !== "Enter" || !(id === "find-option" || dataset.enter)) return;
  event.preventDefault();
  document.getElementById(dataset.enter)?.click();
});

addEventListener("click", async ({ target }) => {
  if (target.hasAttribute("data-back")) history.back();
  if (!target.hasAttribute("data-copy")) return;
  await navigator.clipboard.writeText(target.previousElementSibling.textContent);
  target.textContent = "Copied";
});

// A double press must not start two copies.
addEventListener("submit", (event) => {
  if (event.target.method !== "post") return;
  if (isLeaving) event.preventDefault();
  isLeaving = true;
  setTimeout(() => (isLeaving = false), 5000);
  event.submitter?.classList.add("waiting");
});
addEventListener("pageshow", ({ persisted }) => persisted && location.reload());

if (main.hasAttribute("data-live")) setTimeout(refresh, 400);
