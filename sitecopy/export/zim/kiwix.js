// Lets Kiwix's own search reach its server. kiwix-serve puts a toolbar into the page, or the page
// into a viewer, and the copy's scripts would take what those send for the site's requests.

const bookRoot = new URL("..", document.currentScript.src).href;
// A framework that takes over the whole document must not find an element that it did not make.
document.currentScript.remove();

const { open } = XMLHttpRequest.prototype;
const { submit } = HTMLFormElement.prototype;
const FORM = "#kiwixtoolbar form";

/** Whether it asks Kiwix about a book, which it does at an address outside the book. */
function isForKiwix(reference) {
  if (!URL.canParse(reference, location.href)) return false;
  const { origin, href, pathname, searchParams } = new URL(reference, location.href);
  const namesBook = ["content", "books.name"].some((name) => searchParams.has(name));
  const isOutside = origin === location.origin && !href.startsWith(bookRoot);
  return isOutside && namesBook && /\/(search|suggest|random)$/.test(pathname);
}

// These listeners are the first, so they can keep an event from the others.
addEventListener(
  "submit",
  (event) => event.target.matches(FORM) && event.stopImmediatePropagation(),
  true,
);
window.navigation?.addEventListener(
  "navigate",
  (event) => isForKiwix(event.destination.url) && event.stopImmediatePropagation(),
);

// The toolbar arrives as the body's first child. Scripts count on what is there, and on which form
// or link is the page's first, so it goes after the body, where it looks the same.
const arrival = new MutationObserver(() => {
  const toolbar = document.querySelector("body > .kiwix:has(> #kiwixtoolbar)");
  if (!toolbar) return;
  arrival.disconnect();
  const keep = () => toolbar.isConnected || document.documentElement.append(toolbar);
  toolbar.remove();
  keep();
  // A framework that draws the whole document anew takes it away.
  new MutationObserver(keep).observe(document.documentElement, { childList: true });
});
arrival.observe(document, { childList: true, subtree: true });

addEventListener("DOMContentLoaded", () => {
  arrival.disconnect();
  const form = document.querySelector(FORM);
  if (!form) return;
  form.submit = submit;
  const { prototype } = XMLHttpRequest;
  const openInCopy = prototype.open;
  prototype.open = function (method, reference, ...rest) {
    return (isForKiwix(reference) ? open : openInCopy).call(this, method, reference, ...rest);
  };
});
