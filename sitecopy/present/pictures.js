// Which URLs name one picture in different sizes, by the rules of web/pictures.py.

const SIZE = Object.fromEntries(
  ["iiif", "width", "height", "leftOver", "name"].map((name) => [
    name,
    new RegExp(PICTURES[name], name === "iiif" || name === "name" ? "" : "g"),
  ]),
);

/** {picture, width, mayDiffer}, and the `start` that the URLs of all its sizes share. */
function sized(url) {
  const scheme = url.slice(0, url.indexOf("://") + 3);
  const rest = url.slice(scheme.length);
  const iiif = SIZE.iiif.exec(rest);
  if (iiif) {
    const width = Number(iiif[2] || iiif[3] || PICTURES.unsized);
    return { picture: iiif[1] + iiif[4], width, mayDiffer: true, start: iiif[1] };
  }
  const [found] = rest.matchAll(SIZE.width);
  if (!found) return { picture: rest, width: PICTURES.unsized, mayDiffer: false };
  const bare = rest.replace(SIZE.width, "").replace(SIZE.height, "");
  const picture = bare.replace(SIZE.leftOver, "");
  const width = Number(found.findLast(Boolean));
  const mayDiffer = width >= PICTURES.narrowest && SIZE.name.test(picture);
  const start = rest.slice(0, found.index).replace(/\?.*|(?<=\/)[^/?]*(\?.*)?$/, "");
  return { picture, width, mayDiffer, start };
}

/** Of [width, value] pairs, the value of the narrowest that is wide enough, or else the widest. */
function nearestSize(width, sizes) {
  const sorted = [...sizes].sort(([one], [other]) => one - other);
  return (sorted.find(([saved]) => saved >= width - 1) ?? sorted.at(-1))?.[1];
}
