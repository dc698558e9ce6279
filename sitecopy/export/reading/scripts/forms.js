// Leads a form or a list of choices to its page in this file, or says why there is none.

const NO_ANSWER = "This form needs the site's server, and its answer is not in this file.";

/** The order of the fields and the empty ones do not count. */
function keyOf(address, fields) {
  const filled = [...new URLSearchParams(fields)].filter(([, value]) => value);
  return JSON.stringify([address.replace(/[?#].*/s, ""), filled.sort()]);
}

const savedAnswers = new Map(
  Object.entries(answers).map(([url, page]) => [keyOf(url, url.split(/\?(.*)/s)[1]), page]),
);

function send(form, submitter) {
  const chosen = within(form, "option:checked[data-sitecopy-to]");
  const action = attribute(form, "data-sitecopy-action");
  const saved = (fields) => action && savedAnswers.get(keyOf(action, fields));
  const words = searchField(form)?.value;
  const page =
    saved(new FormData(form, submitter)) ??
    saved(new FormData(form)) ??
    (within(form, rules.typed).length ? null : chosen[0]?.dataset.sitecopyTo);
  if (words !== undefined && index) location.href = `#page-search/${encodeURIComponent(words)}`;
  else if (page) location.href = page;
  else if (words !== undefined) showNotice("This file has no search. Use your browser's Find.");
  else showNotice(`${NO_ANSWER} Nothing was sent.`);
}

function onSubmit(event) {
  if (attribute(event.target, "method")?.toLowerCase() === "dialog") return;
  event.preventDefault();
  send(event.target, event.submitter);
}

/** With no button to send it, a list of choices was a script's menu. */
function onChange({ target: list }) {
  if (!list.matches("select:not([multiple])")) return;
  const { form } = list;
  const others = "button:not([type=button i]), [type=submit i], [type=image i], textarea";
  if (form && within(form, `${others}, ${rules.typed}`).length) return;
  const page = list.selectedOptions[0]?.dataset.sitecopyTo;
  if (page) location.href = page;
  else if (form) send(form);
  else showNotice("This menu needs the site's scripts, and its choice is not in this file.");
}

/** A box outside a form, or one of several with no button, acts on the key alone. */
function onKey({ key, target: field, isComposing }) {
  if (key !== "Enter" || isComposing || field.form || !field.matches?.(rules.typed)) return;
  const isSearch = field.type === "search" || SEARCH_NAME.test(`${field.name} ${field.id}`);
  if (isSearch && index) location.href = `#page-search/${encodeURIComponent(field.value)}`;
  else setTimeout(showNotice, 0, "This field needs the site's scripts, which do not run here.");
}
