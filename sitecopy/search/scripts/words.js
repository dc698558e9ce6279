// Splits a query into terms as sitecopy/search/words.py does, whose rules come with the index.

class Words {
  constructor(rules) {
    this.rules = rules;
    this.odd = new RegExp(`${rules.ignored}|[${Object.keys(rules.plain).join("")}]`, "gu");
    this.run = new RegExp(rules.unspaced, "gu");
    this.word = new RegExp(`(?:[\\p{L}\\p{N}]|${rules.signs})+`, "gu");
  }

  fold(text) {
    const apart = text.normalize("NFKD").toLowerCase();
    return apart.replace(this.odd, (letter) => this.rules.plain[letter] ?? "").normalize("NFC");
  }

  terms(query) {
    const folded = this.fold(query);
    const words = (folded.replace(this.run, " ").match(this.word) ?? []).map((word) =>
      [...word].slice(0, this.rules.longest).join(""),
    );
    const pairs = (folded.match(this.run) ?? []).flatMap((run) => {
      const letters = [...run];
      return letters.length > 1 ? letters.slice(1).map((next, i) => letters[i] + next) : [run];
    });
    return [...new Set([...words, ...pairs])].slice(0, this.rules.most);
  }

  /** Where in `text` the terms stand, each as {start, end, term}. */
  places(text, terms, isPrefix) {
    const places = [];
    const pieces = new RegExp(
      `(${this.rules.unspaced})|(?:(?!${this.rules.unspaced})[\\p{L}\\p{N}\\p{M}])+`,
      "gu",
    );
    for (const { 0: piece, 1: run, index } of text.matchAll(pieces)) {
      const folded = this.fold(piece);
      for (const term of terms) {
        if (run) {
          for (let at = run.indexOf(term); at >= 0; at = run.indexOf(term, at + 1)) {
            places.push({ start: index + at, end: index + at + term.length, term });
          }
        } else if (folded === term || (isPrefix(term) && folded.startsWith(term))) {
          places.push({ start: index, end: index + piece.length, term });
        }
      }
    }
    return places.sort((a, b) => a.start - b.start);
  }
}
