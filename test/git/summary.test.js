import { expect, test } from "vitest";
import { openRepo } from "../../src/git/repo.ts";
import { runGit } from "../../src/git/run.ts";
import { getDiffSummary } from "../../src/git/summary.ts";
import { createScratchRepository } from "../support/environment.js";

test("a diff summary counts lines, and does not quote paths", async () => {
  const { root, env } = createScratchRepository({ "image.bin": "\0\x01", 'src/a\t"日本".txt': "one\ntwo\n" });
  const repo = await openRepo(root, env);
  const emptyTree = await runGit(repo, ["mktree"]);
  expect(await getDiffSummary(repo, emptyTree, "HEAD")).toEqual([
    { path: "image.bin", added: 0, removed: 0 },
    { path: 'src/a\t"日本".txt', added: 2, removed: 0 },
  ]);
});
