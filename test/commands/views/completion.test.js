import { symlinkSync } from "node:fs";
import { join } from "node:path";
import { execa } from "execa";
import { expect, test } from "vitest";
import { invokeCommand } from "../../../src/commands/invoke.ts";
import { commands } from "../../../src/commands/table.ts";
import { listCandidates } from "../../../src/commands/views/completion/candidates.ts";
import { CLI_PATH, createScratchRepository, createTestEnvironment } from "../../support/environment.js";
import { createEndedEvent, createTaskSummary, recordBatch } from "../../support/journal.js";
import { createTaskFolders } from "../../support/tasks.js";

const createCompleter = (cwd, env) => async (line) =>
  (
    await listCandidates(line, { commands, dispatch: invokeCommand, context: { cwd, env, frontend: "cli", say() {} } })
  ).map(({ word }) => word);

test("it completes commands, options, their values, open tasks and the batch's tasks", async () => {
  const repo = createScratchRepository({
    ...createTaskFolders({ "A-1": {}, "A-2": {}, "A-3": {} }),
    "taskplane-tasks/A-3-work/.DONE": "",
  });
  recordBatch(repo, [createTaskSummary("B-7")], [createEndedEvent(1)]);
  const complete = createCompleter(repo.root, repo.env);
  expect(await complete("orch das")).toEqual(["dashboard"]);
  expect(await complete("orch dashboard --")).toEqual(["--port", "--no-open", "--json", "--help"]);
  expect(await complete("orch run --agent c")).toEqual(["codex", "claude"]);
  expect(await complete("orch run --lanes 2 A-1 ")).toEqual(["all", "A-2"]);
  expect(await complete("orch retry ")).toEqual(["B-7"]);
  expect(await complete("orch report -o ")).toEqual([]);
});

test("outside a repository there are no tasks to offer, and no error", async () => {
  const { dir, env } = createTestEnvironment();
  expect(await createCompleter(dir, env)("orch retry ")).toEqual([]);
});

test("bash completes through the printed script", async () => {
  const repo = createScratchRepository();
  symlinkSync(CLI_PATH, join(repo.bin, "orch"));
  const session = `eval "$(orch completion)"; COMP_LINE="orch report --format h --json" COMP_POINT=22
    $(complete -p orch | grep -o '_orch[a-z_]*') orch; echo "\${COMPREPLY[*]}"`;
  const env = { ...repo.env, SHELL: "/bin/bash" };
  expect((await execa("bash", ["-c", session], { cwd: repo.root, env, extendEnv: false })).stdout).toBe("html");
});
