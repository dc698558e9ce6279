// Asks Netlify's own matcher. Reads {rules, requests}, and prints each request's match or null.
const redirector = require("netlify-redirector");

const { rules, requests } = JSON.parse(require("node:fs").readFileSync(0, "utf8"));
redirector.parsePlain(rules, {}).then((matcher) => {
  const rest = { scheme: "https", host: "new.test", getHeader: () => "", getCookie: () => "" };
  const found = requests.map(([path, query]) => matcher.match({ ...rest, path, query }));
  console.log(JSON.stringify(found.map((m) => m && { to: m.to, status: m.status, force: m.force })));
});
