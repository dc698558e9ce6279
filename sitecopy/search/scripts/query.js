// Answers a query from the shards that it needs, step for step as sitecopy/search/query.py does.

const LEVELS = 50;
const SHORTEST_PREFIX = 4;
const WHOLE_WORD = 3;

const isPrefix = (term) => [...term].length >= SHORTEST_PREFIX;

/** The term itself and longer words that begin with it, from two shards at most. */
async function matches(head, term) {
  if (!head.terms.length) return [];
  const shard = Math.max(
    0,
    head.terms.findLastIndex((first) => first <= term),
  );
  const fits = (found) => found === term || (isPrefix(term) && found.startsWith(term));
  const shards = fits(head.terms[shard + 1] ?? "") ? [shard, shard + 1] : [shard];
  const rows = await Promise.all(shards.map((number) => load(`terms/${number}.js`)));
  return rows.flat().filter(([found]) => fits(found));
}

async function weightsOf(head, term) {
  const weights = new Map();
  for (const [found, postings] of await matches(head, term)) {
    const factor = found === term ? WHOLE_WORD : 1;
    let number = 0;
    for (const posting of postings.split(",").map(Number)) {
      number += Math.floor(posting / LEVELS);
      weights.set(number, Math.max(weights.get(number) ?? 0, factor * (posting % LEVELS)));
    }
  }
  return weights;
}

/** The numbers of the pages that have every term, the best first, as `Hits` has them. */
async function find(head, terms) {
  const byTerm = await Promise.all(terms.map((term) => weightsOf(head, term)));
  const [rarest = new Map()] = [...byTerm].sort((a, b) => a.size - b.size);
  let scores = [...rarest.keys()].map((number) => ({ number, score: 0 }));
  for (const weights of byTerm) {
    const rarity = Math.floor(100 * Math.log(1 + head.count / (weights.size + 0.5)));
    scores = scores
      .filter(({ number }) => weights.has(number))
      .map(({ number, score }) => ({ number, score: score + rarity * weights.get(number) }));
  }
  scores.sort((a, b) => b.score - a.score || a.number - b.number);
  const those = (fits) => scores.filter(fits).map(({ number }) => number);
  const tests = [({ number }) => rarest.get(number), ({ score }) => score, (_, place) => !place];
  const isListed = tests.find((fits) => scores.some(fits)) ?? tests[0];
  return { listed: those(isListed), repeats: those((each, place) => !isListed(each, place)) };
}
