// A picture that the copy lacks in the size that is asked for, and has in another.

const PICTURE_FILE = /\.(a?png|jpe?g|jfif|gif|webp|avif|jxl|svg|bmp)$/i;

/** By picture, its saved sizes. Most pages never need it, so it is filled when one does. */
const bySize = new Map();
let entriesSized = 0;

/** {entry} for the nearest saved size, or {pending} as `lookup` gives it, or nothing. */
function otherSize(url) {
  const { picture, width, mayDiffer, start } = sized(url);
  if (!mayDiffer || !shards.length) return {};
  const holding = ["http://", "https://"].flatMap((scheme) => {
    const [first, last] = ["", "\uffff"].map((end) =>
      shards.indexOf(shardOf(scheme + start + end)),
    );
    return shards.slice(first, last + 1);
  });
  const lacking = holding.filter((shard) => !shard.loaded);
  if (lacking.length) return { pending: Promise.all(lacking.map(loadShard)) };
  for (const entry of entriesSized < byUrl.size ? [...byUrl.values()].slice(entriesSized) : []) {
    if (!PICTURE_FILE.test(entry.file)) continue;
    const size = sized(entry.url);
    if (!bySize.has(size.picture)) bySize.set(size.picture, []);
    bySize.get(size.picture).push([size.width, entry]);
  }
  entriesSized = byUrl.size;
  return { entry: nearestSize(width, bySize.get(picture) ?? []) };
}
