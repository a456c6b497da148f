import { termsOf, wordsOf } from "./terms.ts";

const ALIKE = 0.5;
const WORDS_SHOWN = 5;
/** A word that more descriptions than this share adds little, and comparing all of them takes quadratic time. */
const MOST_SHARING = 200;
/** Rarity is judged as if there were at least this many skills. Among a handful, every shared word seems common. */
const LEAST_SKILLS = 50;
/** Nearly every description has these. */
const BOILERPLATE = new Set(wordsOf("use user skill ask want need trigger request mention say").flatMap(termsOf));

export interface Overlap<T> {
  pair: [T, T];
  /** From 0 to 1. */
  similarity: number;
  /** The words that count most towards it. */
  shared: string[];
}

/** The skills that are described alike, by the cosine of their words, with rare words counting more. Closest first. */
export function similarPairs<T extends { name: string; description: string }>(items: readonly T[]): Overlap<T>[] {
  const skills = items.map((item) => ({ item, words: termsIn(`${item.description} ${item.name}`) }));
  const holders = new Map<string, number[]>();
  for (const [i, { words }] of skills.entries()) {
    for (const term of words.keys())
      holders
        .set(term, holders.get(term) ?? [])
        .get(term)
        ?.push(i);
  }
  const total = Math.max(skills.length, LEAST_SKILLS);
  const weight = (term: string) => Math.log(1 + total / Math.max(2, holders.get(term)?.length ?? 0)) ** 2;
  const sum = (terms: Iterable<string>) => [...terms].reduce((all, term) => all + weight(term), 0);
  const lengths = skills.map(({ words }) => Math.sqrt(sum(words.keys())));

  const found: Overlap<T>[] = [];
  const products = new Float64Array(skills.length);
  for (const [i, one] of skills.entries()) {
    const met: number[] = [];
    for (const term of one.words.keys()) {
      const [others = [], share] = [holders.get(term), weight(term)];
      for (const j of others.length > MOST_SHARING ? [] : others) {
        if (j > i && !products[j]) met.push(j);
        if (j > i) products[j] = (products[j] ?? 0) + share;
      }
    }
    for (const j of met) {
      const similarity = (products[j] ?? 0) / ((lengths[i] ?? 1) * (lengths[j] ?? 1));
      const other = skills[j];
      products[j] = 0;
      if (similarity < ALIKE || !other) continue;
      const common = [...one.words].filter(([term]) => other.words.has(term)).sort(([a], [b]) => weight(b) - weight(a));
      const shared = [...new Set(common.map(([, word]) => word))].slice(0, WORDS_SHOWN);
      found.push({ pair: [one.item, other.item], similarity: Number(similarity.toFixed(2)), shared });
    }
  }
  return found.sort((a, b) => b.similarity - a.similarity);
}

/** Each term, with a word that it stands for. */
function termsIn(text: string): Map<string, string> {
  const pairs = wordsOf(text).flatMap((word) => termsOf(word).map((term) => [term, word.toLowerCase()] as const));
  return new Map(pairs.filter(([term]) => !BOILERPLATE.has(term)));
}
