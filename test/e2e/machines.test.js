import fs from "node:fs";
import { join } from "node:path";
import { expect } from "vitest";
import { createTaskFiles, createTestRepository } from "../support/batch.js";
import { waitUntil } from "../support/environment.js";
import { requireProgram } from "../support/programs.js";
import { createRemoteFixture, readNormalizedTree, testWithTemporal } from "../support/remote.js";

/** T-1 stops between its two steps until the test creates a marker. A repeat of its first step is detectable. */
const SLOW = `
grep -qF '[x] Do part 1' "$STATUS" || { echo one >> slow.txt; tick; }
await go
echo two >> slow.txt; finish`;

const project = {
  files: { "list.txt": "start\n", "check.sh": "! grep -r broken --include='*.txt' .\n" },
  verify: "sh check.sh",
  merger: "grep -v '^[<=>|]' list.txt | sort -u > sorted; mv sorted list.txt",
  config: { agent: { command: ["sh", "-c", '. "$TEST_ROOT/agent.sh"'] } },
  tasks: [
    createTaskFiles("T-1", { work: SLOW, steps: 2 }),
    createTaskFiles("T-2", { work: "mark T-2; await T-3; echo x >> list.txt; finish" }),
    createTaskFiles("T-3", { work: "mark T-3; await T-2; echo y >> list.txt; finish" }),
    createTaskFiles("T-4", {
      work: 'if grep -q "verify exited" "$PROMPT"; then echo fixed; else echo broken; fi > 4.txt; finish',
    }),
    createTaskFiles("T-5", { work: "cat slow.txt list.txt > all.txt; finish", needs: ["T-1", "T-2", "T-3"], level: 1 }),
  ],
};

let local;
async function getLocalRunTree() {
  if (local) return local;
  const repo = createTestRepository(project);
  repo.createMarker("go");
  const batch = await repo.run("all");
  expect(batch.exitCode, batch.all).toBe(0);
  local = readNormalizedTree(batch);
  expect(local["all.txt"]).toBe("one\ntwo\nstart\nx\ny");
  return local;
}

/** Three workers and a batch, at the moment when T-1 is between its steps and its checkpoint has reached the batch. */
async function startBatchUntilCheckpoint(options) {
  const expected = await getLocalRunTree();
  const repo = await createRemoteFixture({ ...project, ...options });
  const names = ["a", "b", "c"];
  const workers = Object.fromEntries(await Promise.all(names.map(async (name) => [name, await repo.worker(name)])));
  const before = repo.snapshotCheckout();
  await repo.runRemotely("all", "--detach");
  const status = await repo.waitForStatus((now) => now.getTask("T-1").checkpoint);
  const ends = async () => {
    const batch = await repo.waitForBatchExit();
    expect(batch.state, batch.all).toBe("finished");
    expect(readNormalizedTree(batch)).toEqual(expected);
    expect(batch.listCommitSubjects().filter((subject) => subject.startsWith("task("))).toHaveLength(5);
    expect(repo.remoteRefs()).toEqual(["refs/heads/main"]);
    expect(repo.snapshotCheckout()).toEqual(before);
    return batch;
  };
  return { repo, workers, first: status.getTask("T-1").machine, ends };
}

testWithTemporal("three workers that share only a git remote give the tree of a local run", async () => {
  const { repo, workers, first, ends } = await startBatchUntilCheckpoint();
  expect((await repo.orch("status")).stdout).toContain(`on ${first}`);
  repo.createMarker("go");
  const batch = await ends();

  expect(new Set(batch.tasks.map(({ machine }) => machine))).toEqual(new Set(["a", "b", "c"]));
  expect(batch.lanes).toBe(3);
  expect(repo.countCalls("merger")).toBe(1);
  expect(batch.getTask("T-5").reviews.map(({ verdict }) => verdict)).toContain("APPROVE");
  expect(repo.git("worktree", "list").split("\n")).toHaveLength(1);
  for (const { child, git } of Object.values(workers)) {
    child.kill("SIGTERM");
    expect((await child).exitCode).toBe(0);
    expect(git("for-each-ref", "refs/orch")).toBe("");
  }
});

testWithTemporal("after kill -9 of a worker, its task continues on another worker from its checkpoint", async () => {
  const { repo, workers, first, ends } = await startBatchUntilCheckpoint({ timeout: 12 });
  workers[first].child.kill("SIGKILL");
  repo.createMarker("go");
  const batch = await ends();

  expect(batch.getTask("T-1").machine).not.toBe(first);
  expect(batch.getNoticeText()).toContain(`Lost the connection to ${first}`);
  expect(repo.listPrompts("worker", "T-1").length).toBeGreaterThan(1);
});

testWithTemporal("after kill -9 of the batch, resume recovers the workers' results", async () => {
  const { repo, ends } = await startBatchUntilCheckpoint();
  process.kill(repo.getBatchPid(), "SIGKILL");
  await repo.waitForStatus(({ state }) => state === "interrupted");
  repo.createMarker("go");
  await repo.orch("resume", "--detach");
  await ends();
});

for (const remembers of [true, false]) {
  testWithTemporal(
    `a batch outlasts the restart of a server that ${remembers ? "keeps" : "loses"} its state`,
    async () => {
      const { repo, ends } = await startBatchUntilCheckpoint({ remembers, timeout: 20 });
      await repo.server.kill();
      await repo.waitForStatus((now) => now.getNoticeText().includes(`${repo.server.address} does not answer`));
      await repo.server.start();
      repo.createMarker("go");
      expect((await ends()).getNoticeText()).toContain("The Temporal server is back.");
    },
  );
}

testWithTemporal("the late result of a disconnected worker does not land, and stays in its clone", async () => {
  const work = `mark on-$MACHINE; await go-$MACHINE; echo $MACHINE > by.txt; finish; mark done-$MACHINE`;
  const repo = await createRemoteFixture({ timeout: 12, tasks: [createTaskFiles("T-1", { work })] });
  const late = await repo.worker("late");
  await repo.runRemotely("all", "--detach");
  await repo.waitForMarker("on-late");
  late.child.kill("SIGSTOP");
  repo.createMarker("go-late");
  await repo.worker("next");
  await Promise.all([repo.waitForMarker("on-next"), repo.waitForMarker("done-late")]);
  late.child.kill("SIGCONT");
  const kept = () => late.git("for-each-ref", "--format=%(refname)", "refs/orch/exchange/*/*/*-work");
  await waitUntil(() => kept() && !late.git("for-each-ref", "refs/orch/exchange/*/*/*-in"));
  repo.createMarker("go-next");

  expect((await repo.waitForBatchExit()).show("by.txt")).toBe("next");
  expect(late.git("show", `${kept()}:by.txt`)).toBe("late");
  expect(repo.remoteRefs()).toEqual(["refs/heads/main"]);
});

testWithTemporal("a git remote that fails for a while, in each direction, loses no work", async () => {
  const work = 'echo $N > run.txt; mark refusing; echo why > "$ORCH_TASK_DIR/.BLOCKED"';
  const repo = await createRemoteFixture({ tasks: [createTaskFiles("T-1", { work })] });
  // One transfer makes three attempts.
  const failing = (program) =>
    `[ ! -e "$TEST_ROOT/marks/refusing" ] || { echo >> "$TEST_ROOT/${program}"; [ $(wc -l < "$TEST_ROOT/${program}") -gt 7 ]; } && git ${program}`;
  const worker = await repo.worker("a");
  worker.git("config", "remote.origin.receivepack", failing("receive-pack"));
  repo.git("config", "remote.origin.uploadpack", failing("upload-pack"));
  const batch = await repo.runRemotely("all");

  expect([batch.getTask("T-1").reason, repo.countCalls("worker")]).toEqual(["why", 1]);
  expect(repo.git("show", `refs/orch/${batch.id}/T-1/1:run.txt`)).toBe("1");
});

testWithTemporal("files in Git LFS go to a worker and come back", async () => {
  const repo = await createRemoteFixture({
    tasks: [createTaskFiles("T-1", { work: "cat in.bin in.bin > out.bin; finish" })],
  });
  requireProgram("git-lfs", repo);
  repo.git("lfs", "install");
  repo.commit({ ".gitattributes": "*.bin filter=lfs diff=lfs merge=lfs -text\n", "in.bin": "large\n" });
  repo.git("push", "-q", "origin", "main");
  repo.commit({ "in.bin": "not pushed\n" });
  const worker = await repo.worker("a");
  worker.git("lfs", "install");
  const batch = await repo.runRemotely("all");
  expect(batch.exitCode, batch.all).toBe(0);
  await repo.orch("integrate");

  expect(repo.git("show", "HEAD:out.bin")).toContain("oid sha256:");
  expect(repo.read("out.bin")).toBe("not pushed\nnot pushed\n");
});

testWithTemporal(
  "a .env and a secret that the scan refuses are saved, and cannot be read on the git remote",
  async () => {
    const token = `ghp_${"a1".repeat(18)}`;
    const work = `
if [ $N = 1 ]; then echo PASSWORD=env-of-$MACHINE > .env; echo ghp_$(printf 'a1%.0s' $(seq 18)) > key.txt; finish
else cat .env key.txt > "$TEST_ROOT/seen"; echo none > key.txt; finish; fi`;
    const repo = await createRemoteFixture({ tasks: [createTaskFiles("T-1", { work })] });
    await repo.worker("a");
    const batch = await repo.runRemotely("all");
    expect(batch.exitCode, batch.all).toBe(0);

    expect(repo.listPrompts("worker", "T-1")[1]).toContain("key.txt adds a secret");
    expect(fs.readFileSync(join(repo.env.TEST_ROOT, "seen"), "utf8")).toBe(`PASSWORD=env-of-a\n${token}\n`);
    expect(repo.git("show", `refs/orch/${batch.id}/T-1/1:.env`)).toBe("PASSWORD=env-of-a");
    const everything = repo.git("--git-dir", repo.origin, "cat-file", "--batch-all-objects", "--batch");
    expect(["task(T-1)", "env-of-a", token].map((text) => everything.includes(text))).toEqual([true, false, false]);
  },
);

testWithTemporal("logs reach the batch, and the worker's keys reach neither it nor Temporal", async () => {
  const key = "model-key-of-this-worker";
  const repo = await createRemoteFixture({
    verify: 'echo "verify saw $OPENAI_API_KEY"; seq 400000; echo the end',
    tasks: [
      createTaskFiles("T-1", { work: 'echo "agent saw $OPENAI_API_KEY"; echo 1 > 1.txt; finish' }),
      createTaskFiles("T-2", { work: 'echo "needs $OPENAI_API_KEY" > "$ORCH_TASK_DIR/.BLOCKED"', needs: ["T-1"] }),
    ],
  });
  await repo.worker("a", { env: { OPENAI_API_KEY: key } });
  const batch = await repo.runRemotely("all");

  expect(batch.getTask("T-2").reason).toBe("needs [secret]");
  expect((await repo.orch("logs", "T-1")).stdout).toContain("agent saw [secret]");
  const log = repo.read(`.git/orch/batches/${batch.id}/logs/T-1.verify.log`);
  const numbers = Array.from({ length: 400_000 }, (_, n) => n + 1).join("\n");
  expect(log.includes(`verify saw [secret]\n${numbers}\nthe end`)).toBe(true);
  const files = fs.readdirSync(repo.dir).filter((name) => name.startsWith("temporal.db"));
  const stored = Buffer.concat(files.map((name) => fs.readFileSync(join(repo.dir, name))));
  expect([stored.includes("T-2"), stored.includes(key)]).toEqual([true, false]);
});
