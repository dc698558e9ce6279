// Takes over a submission that the page's own scripts leave to the browser, which would send it to
// a server that is not there. answer.js decides where it leads.

const ownTag = document.currentScript;
const page = JSON.parse(ownTag.dataset.page);
const answerPage = new URL("index.html", ownTag.src).href;
const openWindow = window.open.bind(window);
const nativeSubmit = HTMLFormElement.prototype.submit;
const SITE_FIELD = new RegExp(rules.siteField);
/** How long after a submission, in milliseconds, a script's request is taken to belong to it. */
const SOON = 1000;
// A framework that takes over the whole document must not find an element that it did not make.
ownTag.remove();

/** The form that the reader last sent: {form, submitter, time}. */
let last;

const setting = (form, submitter, name) =>
  attribute(submitter, `form${name}`) ?? attribute(form, name) ?? "";

/** Whether it tells a web search engine to look at one site only. */
const namesSite = (form) => within(form, "input").some(({ name }) => SITE_FIELD.test(name));

/** Where the form was sent on the original site. */
function actionOf(form, submitter) {
  const byScript = attribute(submitter, "formaction") ?? attribute(form, "sitecopy-action");
  const written = (byScript ?? attribute(form, "action") ?? "").replace(/#.*/s, "").trim();
  if (Object.hasOwn(page.actions, written)) return new URL(page.actions[written]);
  return new URL(written || page.url, page.base);
}

/** What answer.js is told: {url, words}. Null for a form that needs no server of this site's. */
function requestOf(form, submitter) {
  const method = setting(form, submitter, "method").toLowerCase();
  const action = actionOf(form, submitter);
  if (method === "dialog" || !/^https?:/.test(action.protocol)) return null;
  const isOwn = action.hostname === new URL(page.url).hostname;
  const words = isOwn || namesSite(form) ? searchField(form)?.value : undefined;
  const isAlive = settings.origins && !settings.origins.includes(action.origin);
  if (isAlive && !(words !== undefined && settings.hasSearch)) return null;
  // What is posted, and any password, must stay out of the address bar and the history.
  if (method === "post" || within(form, "[type=password i]").length) return { words };
  const fields = new URLSearchParams(new FormData(form));
  const bare = submitter?.name ? `${fields}` : undefined;
  if (submitter?.name) fields.append(submitter.name, submitter.value);
  action.search = fields;
  return { url: action.href, bare, words };
}

function answer(request, target) {
  openWindow(`${answerPage}#${encodeURIComponent(JSON.stringify(request))}`, target || "_self");
}

function takeOver(form, submitter) {
  const request = requestOf(form, submitter);
  if (request) answer(request, setting(form, submitter, "target"));
  return !!request;
}

/** Act after the last of the page's listeners, wherever the event stops. */
function onSubmit(event) {
  const path = event.composedPath();
  last = { form: path[0], submitter: event.submitter, time: performance.now() };
  if (!event.isTrusted) return;
  const done = new AbortController();
  setTimeout(() => done.abort());
  const atEnd = (seen) => {
    if (seen !== event || event.defaultPrevented) return;
    const isLast = event.cancelBubble || event.currentTarget === window;
    if (isLast && takeOver(path[0], event.submitter)) event.preventDefault();
  };
  for (const node of path) node.addEventListener("submit", atEnd, { signal: done.signal });
}

/** Some search boxes act on the key, and are never submitted. */
function onKey(event) {
  const { form } = event.composedPath()[0];
  if (event.key === "Enter" && form) last = { form, time: performance.now() };
}

/** The offline runtime says that a script wants what the copy lacks: is that the form's answer? */
function onUnsaved(event) {
  if (!last || performance.now() - last.time > SOON) return;
  const { url, isNavigation } = event.detail;
  const request = requestOf(last.form, last.submitter);
  if (!request || !/^https?:/.test(url)) return;
  const wanted = new URL(url);
  const words = request.words?.trim();
  const isSearch = words && [...wanted.searchParams.values()].some((v) => v.trim() === words);
  const action = actionOf(last.form, last.submitter);
  const isAction = action.origin + action.pathname === wanted.origin + wanted.pathname;
  // A tracker elsewhere may be told the words of a search that the page has answered itself.
  const isOwn = wanted.hostname === action.hostname;
  let instead;
  if (isSearch && isOwn && settings.hasSearch) instead = isNavigation ? { url, words } : { words };
  else if (isAction && !isNavigation && attribute(last.form, "action")) instead = request;
  else return;
  event.preventDefault();
  setTimeout(() => answer(instead)); // after any navigation that the script itself starts
}

addEventListener("submit", onSubmit, true);
addEventListener("keydown", onKey, true);
addEventListener("sitecopy-unsaved", onUnsaved);
// This sends no event. A menu calls it when the reader has chosen.
HTMLFormElement.prototype.submit = function () {
  if (!takeOver(this)) nativeSubmit.call(this);
};
