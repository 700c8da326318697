import { execa } from "execa";
import { expect, test } from "vitest";
import { createScratchRepository } from "../support/environment.js";

test("the demo builds a working program with no agent installed, and leaves no lanes behind", async () => {
  const outside = createScratchRepository();
  const { exitCode, stdout, all } = await outside.spawn(["demo", "--json"], { cwd: outside.home });
  expect(exitCode, all).toBe(0);
  const { dir, batch } = JSON.parse(stdout);
  const inDemo = async (program, ...args) =>
    (await execa(program, args, { cwd: dir, env: outside.env, extendEnv: false })).stdout;
  expect(batch.tasks.map(({ state, verify }) => `${state} ${verify.result}`)).toEqual(Array(8).fill("done passed"));
  expect(await inDemo("node", "cli.js", "expenses.csv")).toMatch(/^lodging +1,260\.00\n/);
  expect((await inDemo("git", "log", "--format=%s", "main")).match(/^task\(DEMO-/gm)).toHaveLength(8);
  expect(await inDemo("git", "status", "--porcelain")).toBe("");
  expect((await inDemo("git", "worktree", "list")).split("\n")).toHaveLength(1);
});
