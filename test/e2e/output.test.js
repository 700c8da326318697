import fs from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { createTaskFiles, createTestRepository } from "../support/batch.js";

function readAllStoredText(repo) {
  const store = join(repo.root, ".git/orch");
  const files = fs.readdirSync(store, { recursive: true, withFileTypes: true }).filter((entry) => entry.isFile());
  return files.map((entry) => fs.readFileSync(join(entry.parentPath, entry.name), "utf8")).join("\n");
}

test("secrets are masked in logs, the journal and prompts, and tracker tokens reach no process in a lane", async () => {
  const env = { MY_API_KEY: "made-up-model-key", LINEAR_API_KEY: "made-up-tracker-key" };
  const work = 'echo "key $MY_API_KEY"; env > "$TEST_ROOT/env"; echo > bad; finish';
  const repo = createTestRepository({
    env,
    verify: 'env >> "$TEST_ROOT/env"; echo "error: $MY_API_KEY"; test ! -f bad',
    tasks: [createTaskFiles("A-1", { work })],
  });
  const batch = await repo.run("all");
  expect(batch.getTask("A-1").reason).toContain("error: [secret]");
  expect([readAllStoredText(repo), batch.all, ...repo.listPrompts("worker")].join()).not.toContain("made-up");
  expect(repo.read("../env")).toContain("made-up-model-key");
  expect(repo.read("../env")).not.toContain("made-up-tracker-key");
});

test("with 50 MB of verify output, the exit code decides, and the worker gets the failure excerpt", async () => {
  const noise = "yes 'a line of ordinary output' | head -c 25000000";
  const repo = createTestRepository({
    verify: `if [ -f bad ]; then ${noise}; echo; echo 'FAIL: the one that matters'; ${noise}; exit 1; fi`,
    tasks: [createTaskFiles("A-1", { work: `[ $N = 1 ] && { ${noise}; echo > bad; } || rm bad; echo > out; finish` })],
  });
  expect((await repo.run("all")).getTaskStates()).toEqual({ "A-1": "done" });
  const prompt = repo.listPrompts("worker")[1];
  expect(prompt).toMatch(/lines trimmed\]\nFAIL: the one that matters/);
  expect(prompt.length).toBeLessThan(12_000);
  expect((await repo.orch("logs", "A-1", "--verify")).stdout).toContain("reached its limit of 64 MB");
});

test("an agent's escape codes do not reach the terminal", async () => {
  const repo = createTestRepository({
    tasks: [
      createTaskFiles("A-1", { work: "printf '\\033]0;title\\007\\033[2Jwhy\\n' | tee \"$ORCH_TASK_DIR/.BLOCKED\"" }),
    ],
  });
  const outputs = [(await repo.run("all")).all, (await repo.orch("status")).all, (await repo.orch("logs", "A-1")).all];
  for (const text of outputs) {
    expect(text).toContain("why");
    expect(text).not.toContain("\u001b");
  }
});

test("--json prints one document, before any batch, during a run and on bad input", async () => {
  const repo = createTestRepository({ tasks: [createTaskFiles("A-1")] });
  expect(await repo.json("status")).toMatchObject({ state: null, branch: null, tasks: [] });
  expect(await repo.json("run", "all")).toMatchObject({
    state: "finished",
    branch: expect.stringMatching(/^orch\//),
    tasks: [{ id: "A-1", state: "done", reason: null }],
  });
  for (const words of [
    ["run", "NOPE-1"],
    ["run", "--lanes", "x"],
    ["run", "--budget", "lots"],
    ["retry", "A-2"],
    ["nope"],
  ]) {
    const { exitCode, stdout } = await repo.orch(...words, "--json");
    expect([exitCode, typeof JSON.parse(stdout).error]).toEqual([2, "string"]);
  }
});
