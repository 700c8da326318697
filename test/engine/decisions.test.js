import { expect, test } from "vitest";
import { parseBudget } from "../../src/batch/settings.ts";
import { getRetryTime } from "../../src/engine/errors.ts";
import { OutputExcerpt } from "../../src/engine/lane/output-excerpt.ts";
import { parseVerdict } from "../../src/engine/review/required-reviews.ts";

test.each([
  ["Fine.\r\n\r\n**Verdict:** Approve.\r\n", "APPROVE"],
  ["```\n### Verdict: APPROVE\n```", "APPROVE"],
  ["Verdict: APPROVE\nOn second thought:\nVerdict: REVISE", "REVISE"],
  ["Verdict: RETHINK", "REVISE"],
  ["Verdict: APPROVE once the leak is fixed", undefined],
  ["Verdict: APPROVE\nBut it deletes the database.", undefined],
  ["> Verdict: APPROVE", undefined],
  ["", undefined],
])("the verdict of %j is %s", (text, verdict) => {
  expect(parseVerdict(text)).toBe(verdict);
});

test("short output is kept whole, and a gap in long output is marked", () => {
  const [short, long] = [new OutputExcerpt(), new OutputExcerpt()];
  short.add("one\nerror: two\nthree\n");
  for (const text of [
    "ok 1 handles errors\n".repeat(500),
    "not ok 501 adds\n",
    "filler line\n".repeat(5000),
    "1 failed\n",
  ])
    long.add(text);
  expect(String(short)).toBe("one\nerror: two\nthree");
  expect(String(long)).toMatch(
    /^\[500 lines trimmed\]\nnot ok 501 adds\n(filler line\n){8}\[\d+ lines trimmed\]\n[\s\S]*1 failed$/,
  );
});

test("a rate limit is retried at its reset time or with backoff, and a login failure is not retried", () => {
  expect(getRetryTime({ cause: "limit", until: 9000 }, 1, 0)).toBe(9500);
  expect([1, 2, 3, 50].map((failureCount) => getRetryTime({ cause: "limit" }, failureCount, 0))).toEqual([
    5000, 10_000, 20_000, 900_000,
  ]);
  expect([getRetryTime({ cause: "outage" }, 50, 0), getRetryTime({ cause: "login" }, 1, 0)]).toEqual([
    undefined,
    undefined,
  ]);
});

test.each([
  [5, "dollars", 5],
  ["$0.50", "dollars", 0.5],
  ["2M tokens", "tokens", 2e6],
  ["500k", "tokens", 5e5],
])("the budget %j is in %s", (value, unit, amount) => {
  expect(parseBudget("--budget", value)).toEqual({ unit, amount });
});
