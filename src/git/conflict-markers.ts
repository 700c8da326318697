export interface MarkerRequest {
  path: string;
  text: string;
  /** The file's text in each parent commit that has it. */
  sides: readonly string[];
  wasConflicted: boolean;
}

/** A marker line, with the nearest non-blank lines around it. */
interface Marker {
  lineNumber: number;
  line: string;
  previousLine: string;
  nextLine: string;
}

/** The `conflict-marker-size` attribute makes markers longer than 7 characters. Those always have a label. */
const MARKER = /^(?:(?:<{7}|>{7}|\|{7}|={7})[ \t]*$|(?:<{7,}|>{7,}|\|{7,}) )/m;
const OPENING_OR_CLOSING_MARKER = /^(?:<{7}|>{7})(?: |$)/m;
const DOCUMENTATION_PATH =
  /\.(?:md|mdx|mdc|markdown|rst|adoc|asciidoc|org|txt|qmd|rmd)$|(?:^|\/)(?:README|CONTRIBUTING|CHANGELOG)$/i;

/** What identifies a marker across versions of a file, from the strongest evidence to the weakest. */
const MATCH_KEYS: readonly ((marker: Marker) => string)[] = [
  ({ line, previousLine, nextLine }) => `${line}\n${previousLine}\n${nextLine}`,
  ({ line, previousLine }) => `${line}\n${previousLine}`,
  ({ line, nextLine }) => `${line}\n${nextLine}`,
];

/** The 1-based numbers of the lines in `text` that are conflict markers and that no side accounts for. */
export function findLeftoverMarkers({ path, text, sides, wasConflicted }: MarkerRequest): number[] {
  if (!(wasConflicted ? MARKER : OPENING_OR_CLOSING_MARKER).test(text.replace(/^\uFEFF/, ""))) return [];
  const lines = splitLines(text);
  const newMarkers = listNewMarkers(
    listMarkers(lines),
    sides.map((side) => listMarkers(splitLines(side))),
  );
  if (wasConflicted) return newMarkers.map(({ lineNumber }) => lineNumber);
  const exampleLines = DOCUMENTATION_PATH.test(path)
    ? findFencedLines(lines, /\.a(?:scii)?doc$/i.test(path))
    : undefined;
  return newMarkers
    .filter(({ line, lineNumber }) => OPENING_OR_CLOSING_MARKER.test(line) && !exampleLines?.has(lineNumber))
    .map(({ lineNumber }) => lineNumber);
}

function splitLines(text: string): string[] {
  return text
    .replace(/^\uFEFF/, "")
    .split("\n")
    .map((line) => line.trimEnd());
}

function listMarkers(lines: readonly string[]): Marker[] {
  const markers: Marker[] = [];
  let previousLine = "";
  let pendingMarker: Marker | undefined;
  for (const [index, line] of lines.entries()) {
    if (line === "") continue;
    if (pendingMarker) pendingMarker.nextLine = line;
    pendingMarker = MARKER.test(line) ? { lineNumber: index + 1, line, previousLine, nextLine: "" } : undefined;
    if (pendingMarker) markers.push(pendingMarker);
    previousLine = line;
  }
  return markers;
}

/**
 * Pairs `markers` one-to-one with each side's markers, and returns those without a pair in any side. Counting would not
 * do: two `=======` lines are correct if each side added a heading, and wrong if both sides hold the same heading.
 */
function listNewMarkers(markers: readonly Marker[], sideMarkers: readonly Marker[][]): Marker[] {
  const sides = sideMarkers.map((side) => ({ unusedMarkers: new Set(side), pairedMarkers: new Set<Marker>() }));
  const inherited = new Set<Marker>();
  for (const [keyIndex, getKey] of MATCH_KEYS.entries()) {
    // An exact match prefers a line that no other side accounts for, because each side may have added the same example.
    // A weaker match prefers one that another side does, so that a shared line uses up its marker in every side.
    const getRank = (marker: Marker): number => Number(inherited.has(marker) === (keyIndex === 0));
    for (const { unusedMarkers, pairedMarkers } of sides) {
      const candidates = Map.groupBy(unusedMarkers, getKey);
      const ordered = markers.toSorted((a, b) => getRank(a) - getRank(b));
      for (const marker of ordered.filter((item) => !pairedMarkers.has(item))) {
        const candidate = candidates.get(getKey(marker))?.pop();
        if (!candidate) continue;
        unusedMarkers.delete(candidate);
        pairedMarkers.add(marker);
        inherited.add(marker);
      }
    }
  }
  // Both adjacent lines may have been edited. Such a marker is inherited if every side has an unused identical line.
  const remaining = sides.map(({ unusedMarkers }) => Map.groupBy(unusedMarkers, ({ line }) => line));
  return markers.filter(
    (marker) =>
      !inherited.has(marker) && !(sides.length > 0 && remaining.every((side) => side.get(marker.line)?.pop())),
  );
}

/** The numbers of the lines inside closed code fences. A marker in an indented block does not start its line. */
function findFencedLines(lines: readonly string[], isAsciiDoc: boolean): Set<number> {
  const fencedLines = new Set<number>();
  const openingPattern = isAsciiDoc ? /^(`{3,}|-{4,}$|\.{4,}$)/ : /^\s*(`{3,}(?!`)(?=[^`]*$)|~{3,}|#\+begin_)/i;
  let opening: { fence: string; index: number } | undefined;
  for (const [index, line] of lines.entries()) {
    if (!opening) {
      const fence = openingPattern.exec(line)?.[1];
      if (fence) opening = { fence, index };
    } else if (isClosingFence(line.trim(), opening.fence)) {
      for (let lineNumber = opening.index + 2; lineNumber <= index; lineNumber++) fencedLines.add(lineNumber);
      opening = undefined;
    }
  }
  return fencedLines;
}

function isClosingFence(line: string, openingFence: string): boolean {
  if (openingFence.startsWith("#")) return /^#\+end_/i.test(line);
  return line.startsWith(openingFence) && line === openingFence.charAt(0).repeat(line.length);
}
