import { writeFileSync } from "node:fs";
import { join } from "node:path";
import * as fc from "fast-check";
import { expect, test } from "vitest";
import { readLogPage } from "../../src/server/log-pages.ts";
import { createTestEnvironment } from "../support/environment.js";

function readAllPages(file, cursor, getNextCursor) {
  const page = readLogPage(file, cursor);
  const next = getNextCursor(page);
  return [page, ...(next ? readAllPages(file, next, getNextCursor) : [])];
}
const readForward = (file) => readAllPages(file, { after: 0 }, ({ more, to }) => more && { after: to });
const readBackward = (file) => readAllPages(file, {}, ({ from }) => from > 0 && { before: from }).reverse();

test("paging in either direction gives every line once, whatever the lines' lengths", async () => {
  const file = join(createTestEnvironment().dir, "log");
  const length = fc.oneof(fc.nat(20), fc.nat(70_000), fc.constantFrom(12_287, 12_288, 12_289));
  await fc.assert(
    fc.property(fc.array(length, { maxLength: 12 }), fc.constantFrom("", "torn"), (lengths, torn) => {
      const lines = lengths.map((n, index) => `${index % 2 ? "" : "x"}${"é".repeat(n)}`);
      writeFileSync(file, lines.map((line) => `${line}\n`).join("") + torn);
      for (const pages of [readForward(file), readBackward(file)]) {
        expect(pages.flatMap((page) => page.lines)).toEqual(lines);
        expect(pages.at(-1).unfinished).toBe(torn);
      }
    }),
    { seed: 5 },
  );
});

test("a line of many megabytes comes in pieces", () => {
  const file = join(createTestEnvironment().dir, "log");
  writeFileSync(file, `first\n${"x".repeat(10_000_000)}\nlast\n`);
  for (const pages of [readForward(file), readBackward(file)]) {
    expect(pages.flatMap((page) => page.lines).join("").length).toBe(10_000_009);
    expect(Math.max(...pages.map(({ from, to }) => to - from))).toBeLessThan(4_000_000);
  }
});

test("a log that does not exist yet is empty", () => {
  expect(readLogPage(join(createTestEnvironment().dir, "log"), {})).toMatchObject({ lines: [], to: 0, more: false });
});
