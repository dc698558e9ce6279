// Stand-ins: the saved URLs that answer a request which the copy does not hold.

const substitutions = JSON.parse(settings.standIns ?? "[]");

/** Next.js adds this to the URL of a page whose data it wants. Given the page, it opens that. */
function withoutRouterStamp(url) {
  return url.replace(/[?&]_rsc=[^&]*$|(?<=[?&])_rsc=[^&]*&/, "");
}

function decoded(text) {
  try {
    return decodeURIComponent(text);
  } catch {
    return text;
  }
}

/** As scope/profiles/placeholders.py fills it in, so that the URL is the one that was fetched. */
function filledIn(template, groups) {
  const query = template.indexOf("?");
  return template.replace(/\$\{(\w+)\}/g, (_, name, at) => {
    const value = groups[name] ?? "";
    return query >= 0 && query < at ? encodeURIComponent(decoded(value)) : value;
  });
}

function partsOf(list, { separator, shortSeparator }) {
  return list.split(separator).flatMap((item) => {
    const [first, ...rest] = shortSeparator ? item.split(shortSeparator) : [item];
    const prefix = first.slice(0, first.lastIndexOf(".") + 1);
    return [first, ...rest.map((name) => prefix + name)];
  });
}

/** Several for a batch of scripts, and none if no rule knows the URL. */
function substitutesFor(url) {
  if (!/^https?:/.test(url)) return [];
  if (withoutRouterStamp(url) !== url) return [withoutRouterStamp(url)];
  const { host, pathname, search } = new URL(url);
  const target = decoded((pathname + search).replace(/%(?=2[356]|3[df])/gi, "%25"));
  for (const rule of substitutions) {
    const match = rule.server === host && new RegExp(rule.match).exec(target);
    if (!match) continue;
    const groups = match.groups ?? {};
    const parts = rule.separator ? partsOf(groups.part, rule) : [groups.part];
    return parts.map((part) => new URL(filledIn(rule.url, { ...groups, part }), url).href);
  }
  return [];
}
