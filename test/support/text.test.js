import stringWidth from "string-width";
import { expect, test } from "vitest";
import { formatColumns, truncateToWidth } from "../../src/support/text.ts";

test("columns are aligned by display width", () => {
  const titles = ["Add login", "ログインを追加", "修复 🐛", "cafe\u0301", "·…→↻▸✓✗█░"];
  const lines = formatColumns(titles.map((title) => [title, "open"])).split("\n");
  expect(lines.map((line) => stringWidth(line))).toEqual(titles.map(() => 20));
});

test.each([
  ["abcdef", 6, "abcdef"],
  ["abcdefg", 6, "abcde…"],
  ["日本語", 6, "日本語"],
  ["日本語版", 6, "日本…"],
  ["日本語版", 7, "日本語…"],
  ["👩‍💻👩‍💻👩‍💻", 4, "👩‍💻…"],
])("%j truncated to %i columns is %j", (text, maxWidth, expected) => {
  expect(truncateToWidth(text, maxWidth)).toBe(expected);
});
