import { closest, distance } from "fastest-levenshtein";

/** Each suggestion compares all names, so their number is limited. */
const MAX_SUGGESTIONS = 20;

/** Returns a function that formats "Did you mean X? " for the closest name, or "" if none is close. */
export function createSuggester(listNames: () => string[]): (word: string, except?: string) => string {
  let remainingCount = MAX_SUGGESTIONS;
  // T-1 matches T-001.
  const normalizeName = (name: string): string => name.toUpperCase().replace(/(?<!\d)0+(?=\d)/g, "");
  return (word, except) => {
    if (remainingCount-- <= 0) return "";
    const byKey = new Map(
      listNames().flatMap((name) => (name === except ? [] : [[normalizeName(name), name] as const])),
    );
    const nearest = byKey.size > 0 ? closest(normalizeName(word), [...byKey.keys()]) : undefined;
    return nearest && distance(normalizeName(word), nearest) <= Math.max(1, word.length / 3)
      ? `Did you mean ${byKey.get(nearest)}? `
      : "";
  };
}
