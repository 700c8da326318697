/** Words that any task may hold, and that say nothing about its subject. */
const STOP_WORDS = new Set(
  `a about add after all also an and any are as at be been before but by can code do does each every file files for from
  has have how if in into is it its make may md must new no not of on one only or other project run runs should so step
  steps task tasks than that the their them then there these they this to up use used uses using via was were what when
  where which while who will with without work you your`.split(/\s+/),
);

const segmenter = new Intl.Segmenter("en", { granularity: "word" });

/** The whole words of a text, in lower case. Scripts that are written without spaces are split by dictionary. */
export function extractKeywords(text: string): Set<string> {
  const runs = new Set(text.toLowerCase().match(/[\p{L}\p{M}\p{N}]{1,100}/gu));
  const split = (run: string): string[] =>
    /^\w+$/.test(run) ? [run] : Array.from(segmenter.segment(run), ({ segment }) => segment);
  return new Set([...runs].flatMap(split).filter((word) => !STOP_WORDS.has(word) && !/^(?:\d+|\w)$/.test(word)));
}

export interface SearchFields {
  /** Names and tags. Their words are weighted by LABEL_WEIGHT. */
  labels: string;
  text: string;
}

const LABEL_WEIGHT = 3;

/** Returns the items that share a keyword with `subject`, best first. Keywords are weighted by inverse frequency. */
export function rankByKeywords<T>(
  items: readonly T[],
  subject: string,
  getSearchFields: (item: T) => SearchFields,
): T[] {
  const subjectWords = extractKeywords(subject);
  const documentFrequency = new Map<string, number>();
  const matches = items.map((item) => {
    const { labels, text } = getSearchFields(item);
    const labelWords = extractKeywords(labels);
    const shared = [...new Set([...labelWords, ...extractKeywords(text)])].filter((word) => subjectWords.has(word));
    for (const word of shared) documentFrequency.set(word, (documentFrequency.get(word) ?? 0) + 1);
    return { item, strong: labelWords, shared };
  });
  return matches
    .map(({ item, strong, shared }) => ({
      item,
      score: shared.reduce(
        (sum, word) => sum + (strong.has(word) ? LABEL_WEIGHT : 1) / (documentFrequency.get(word) ?? 1),
        0,
      ),
    }))
    .filter(({ score }) => score > 0)
    .sort((a, b) => b.score - a.score)
    .map(({ item }) => item);
}
