// The fragments that this page links to and that its scripts treat as routes.
() => {
  const watch = window.__sitecopyWatch;
  const listens = ["hashchange", "popstate"].some(
    (type) => watch.listeners.has(type) || window[`on${type}`],
  );
  const here = location.href.split("#")[0];
  const isTarget = (name) => document.getElementById(name) || document.getElementsByName(name)[0];
  const routes = new Set();
  for (const link of watch.elements()) {
    if (!(link instanceof HTMLAnchorElement) || !link.href.startsWith(`${here}#`)) continue;
    const name = link.hash.slice(1);
    const decoded = new URLSearchParams(`=${name.replace(/[&+]/g, encodeURIComponent)}`).get("");
    if (/^[/!]/.test(name) || (listens && name && !isTarget(name) && !isTarget(decoded))) {
      routes.add(link.hash);
    }
  }
  return [...routes];
};
