import * as fc from "fast-check";
import { expect, test } from "vitest";
import { findLeftoverMarkers } from "../../src/git/conflict-markers.ts";

const [OPENING, BASE, SEPARATOR, CLOSING] = ["<<<<<<< HEAD", "||||||| base", "=======", ">>>>>>> topic"];
const CONFLICT = [OPENING, "left", SEPARATOR, "right", CLOSING];
const EXAMPLE = ["```", ...CONFLICT, "```"];

const findMarkers = (path, lines, sides, wasConflicted, newline = "\n") =>
  findLeftoverMarkers({ path, text: lines.join(newline), sides: sides.map((side) => side.join("\n")), wasConflicted });

test.each([
  ["a lone separator", ["a", SEPARATOR, "b"], [["a"], ["b"]], [2]],
  ["a longer marker", ["a", ">>>>>>>>>> topic"], [["a"], ["b"]], [2]],
  [
    "an example that both sides held",
    ["c", ...EXAMPLE],
    [
      ["a", ...EXAMPLE],
      ["b", ...EXAMPLE],
    ],
    [],
  ],
  [
    "a conflict inside a fence",
    EXAMPLE,
    [
      ["```", "left", "```"],
      ["```", "right", "```"],
    ],
    [2, 4, 6],
  ],
  [
    "a heading from each side",
    ["A", SEPARATOR, "", "B", SEPARATOR],
    [
      ["A", SEPARATOR],
      ["B", SEPARATOR],
    ],
    [],
  ],
  [
    "a rewritten heading",
    ["C", SEPARATOR, "c"],
    [
      ["A", SEPARATOR, "a"],
      ["B", SEPARATOR, "b"],
    ],
    [],
  ],
  [
    "a separator below a shared heading",
    ["T", SEPARATOR, "a", SEPARATOR, "b"],
    [
      ["T", SEPARATOR, "a"],
      ["T", SEPARATOR, "b"],
    ],
    [4],
  ],
  [
    "a separator above a shared heading",
    ["a", SEPARATOR, "b", SEPARATOR, "x"],
    [
      ["a", "T", SEPARATOR, "x"],
      ["b", SEPARATOR, "x"],
    ],
    [2],
  ],
])("in a conflicted file: %s", (_name, lines, sides, expected) => {
  expect(findMarkers("guide.md", lines, sides, true)).toEqual(expected);
});

test.each([
  ["a lone closing marker", "a.js", ["a", CLOSING], [], [2]],
  ["a marker after a byte order mark", "a.js", [`\uFEFF${OPENING}`], [], [1]],
  ["a heading underline", "a.rst", ["Heading", SEPARATOR], [], []],
  ["a fenced example", "a.md", EXAMPLE, [], []],
  ["an AsciiDoc listing", "a.adoc", ["----", ...CONFLICT, "----"], [], []],
  ["an indented example", "a.rst", CONFLICT.map((line) => `    ${line}`), [], []],
  ["a fence in source code", "a.js", EXAMPLE, [], [2, 6]],
  ["an unclosed fence", "a.md", ["```", ...CONFLICT], [], [2, 6]],
  ["a conflict after an example", "a.md", [...EXAMPLE, ...CONFLICT], [EXAMPLE], [8, 12]],
  ["an edited fixture", "a.js", ["x", OPENING, "y", CLOSING, "z"], [CONFLICT], []],
])("in a file without a conflict: %s", (_name, path, lines, sides, expected) => {
  expect(findMarkers(path, lines, sides, false)).toEqual(expected);
});

test("a resolution that keeps both sides is refused exactly if it keeps one of git's markers", async () => {
  const blocks = fc.array(fc.constantFrom("text", "heading", "example"), { maxLength: 3 });
  const renderBlocks = (kinds, label) =>
    kinds.flatMap((kind, index) => [
      `${label} ${index}`,
      ...{ text: [], heading: [SEPARATOR, ""], example: EXAMPLE }[kind],
      `${label} ${index} end`,
    ]);
  const property = fc.asyncProperty(
    fc.tuple(blocks, blocks, blocks, blocks),
    fc.subarray([OPENING, BASE, SEPARATOR, CLOSING]),
    fc.constantFrom("\n", "\r\n"),
    async (sections, keptMarkers, newline) => {
      const [prefix, ours, theirs, suffix] = sections.map((kinds, index) => renderBlocks(kinds, `section ${index}`));
      const keepMarker = (line) => (keptMarkers.includes(line) ? [{ line }] : []);
      const items = [
        prefix,
        keepMarker(OPENING),
        ours,
        keepMarker(BASE),
        keepMarker(SEPARATOR),
        theirs,
        keepMarker(CLOSING),
        suffix,
      ].flat();
      const sides = [ours, theirs].map((side) => [...prefix, ...side, ...suffix]);
      const expected = items.flatMap((item, index) => (item.line ? index + 1 : []));
      expect(
        findMarkers(
          "guide.md",
          items.map((item) => item.line ?? item),
          sides,
          true,
          newline,
        ),
      ).toEqual(expected);
    },
  );
  await fc.assert(property, { seed: 20270108, numRuns: 2000 });
});
