import fs from "node:fs";
import { join } from "node:path";
import { execa } from "execa";
import { expect, test } from "vitest";
import { installPi } from "../support/agents.js";
import { createTaskFiles, createTestRepository } from "../support/batch.js";
import { NODE_EXECUTABLE, PACKAGE_ROOT, waitUntil } from "../support/environment.js";
import { createShellReply, createTextReply, startMockModel } from "../support/model.js";
import { getSandboxConfig } from "../support/programs.js";
import { createRemoteFixture, createRepositoryWithOrigin, testWithTemporal } from "../support/remote.js";
import { findFreePort } from "../support/temporal.js";

const createBlockingTask = (id, options) =>
  createTaskFiles(id, { work: `echo ${id} > ${id}.txt; mark ${id}; await go-${id}; finish`, ...options });

/** A copy of the built package, installed without the Temporal SDK. */
function createInstalledCopy(repo, manifest = {}) {
  const root = join(repo.dir, "installed");
  for (const name of ["bin", "dist"]) fs.cpSync(join(PACKAGE_ROOT, name), join(root, name), { recursive: true });
  const own = JSON.parse(fs.readFileSync(join(PACKAGE_ROOT, "package.json"), "utf8"));
  fs.writeFileSync(join(root, "package.json"), JSON.stringify({ ...own, ...manifest }));
  return [NODE_EXECUTABLE, join(root, "bin/orch.js")];
}

testWithTemporal(
  "a task reports which worker it waits for, blocks no other task, and starts when one joins",
  async () => {
    const repo = await createRemoteFixture({
      tasks: [createTaskFiles("T-1", { header: "**Runs on:** GPU" }), createTaskFiles("T-2"), createTaskFiles("T-3")],
    });
    await repo.runRemotely("all", "--detach");
    await repo.waitForStatus((now) => now.getNoticeText().includes("Waiting for a worker. Start one"));
    await repo.worker("plain");
    const waiting = await repo.waitForStatus((now) => now.tasks.filter(({ state }) => state === "done").length === 2);
    expect(waiting.getTask("T-1")).toMatchObject({ state: "waiting", reason: expect.stringContaining("--label GPU") });

    await repo.orch("pause");
    expect((await repo.waitForBatchExit()).state).toBe("paused");
    await repo.worker("big", { args: ["--label", "gpu"] });
    expect((await repo.runCommand("resume")).getTask("T-1")).toMatchObject({ state: "done", machine: "big" });
  },
);

testWithTemporal("a worker that drains finishes its task, and a second signal requeues the task", async () => {
  const repo = await createRemoteFixture({
    tasks: [createBlockingTask("T-1"), createBlockingTask("T-2", { needs: ["T-1"] })],
  });
  const first = await repo.worker("first");
  await repo.runRemotely("all", "--detach");
  await repo.waitForMarker("T-1");
  first.child.kill("SIGTERM");
  await first.waitForOutput("Draining");
  repo.createMarker("go-T-1");
  expect((await first.child).exitCode).toBe(0);

  const second = await repo.worker("second");
  await repo.waitForMarker("T-2");
  second.child.kill("SIGINT");
  await second.waitForOutput("Draining");
  second.child.kill("SIGINT");
  expect((await second.child).exitCode).toBe(0);
  const { checkpoint } = (await repo.waitForStatus((now) => now.getTask("T-2").state === "waiting")).getTask("T-2");
  expect(repo.git("show", `${checkpoint.commit}:T-2.txt`)).toBe("T-2");

  repo.createMarker("go-T-2");
  await repo.worker("third");
  expect((await repo.waitForBatchExit()).tasks.map(({ state, machine }) => `${state} on ${machine}`)).toEqual([
    "done on first",
    "done on third",
  ]);
});

testWithTemporal("--lanes is kept, a message is delivered once, and a hard abort saves the work here", async () => {
  const work = `if [ $N = 1 ]; then mark first; await sent; finish; else echo more > more.txt; mark second; await never; fi`;
  const repo = await createRemoteFixture({
    tasks: [createTaskFiles("T-1", { work, header: "**Priority:** critical" }), createTaskFiles("T-2")],
  });
  await repo.worker("a", { lanes: 3 });
  await repo.runRemotely("all", "--detach", "--lanes", "1");
  await repo.waitForMarker("first");
  await repo.orch("send", "T-1", "Use tabs");
  repo.createMarker("sent");
  await repo.waitForMarker("second");
  await repo.orch("abort", "--hard");
  const batch = await repo.waitForBatchExit();

  expect(batch.state).toBe("aborted");
  expect(repo.countCalls("worker", "T-2")).toBe(0);
  expect(repo.listPrompts("worker", "T-1")[1]).toContain("Use tabs");
  const saved = (path) => repo.git("show", `refs/orch/${batch.id}/T-1/1:${path}`);
  expect(saved("more.txt")).toBe("more");
  expect(saved("taskplane-tasks/T-1-task/PROMPT.md").match(/Use tabs/g)).toHaveLength(1);
  expect(repo.remoteRefs()).toEqual(["refs/heads/main"]);
});

testWithTemporal(
  "the worker's own pi does the task, takes a message as it works, and stops at the batch's budget",
  async () => {
    const repo = await createRemoteFixture({ tasks: [createTaskFiles("T-1")], config: { agent: undefined } });
    const model = await startMockModel(() => createShellReply("echo more >> notes.txt; sleep 0.3"));
    const machine = { home: join(repo.dir, "a/home"), bin: join(repo.dir, "a/bin"), env: {} };
    fs.mkdirSync(machine.bin, { recursive: true });
    installPi(machine, model);
    await repo.worker("a", { env: { ...machine.env, PATH: `${machine.bin}:${repo.env.PATH}` } });
    await repo.runRemotely("all", "--detach");
    await waitUntil(() => model.requests.length > 0);
    await repo.orch("send", "T-1", "Use tabs");
    await waitUntil(() => model.requests.some(({ turn, last }) => turn > 0 && last.includes("Use tabs")));
    const batch = await repo.runCommand("resume", "--budget", `${110 * (model.requests.length + 3)} tokens`);

    expect(batch.pause.cause).toBe("budget");
    expect(repo.git("show", `${batch.getTask("T-1").checkpoint.commit}:notes.txt`)).toContain("more");
  },
);

testWithTemporal(
  "a worker's pi process is reused within one batch, and not across batches or after its idle timeout",
  async () => {
    const repo = await createRemoteFixture({
      tasks: ["T-1", "T-2", "T-3", "T-4"].map((id) => createTaskFiles(id)),
      config: { agent: "pi" },
    });
    const block = `for dir in taskplane-tasks/*; do echo stop > $dir/.BLOCKED; done`;
    const model = await startMockModel(({ turn }) =>
      turn === 0 ? createShellReply(block) : createTextReply("Stopped."),
    );
    const machine = { home: join(repo.dir, "a/home"), bin: join(repo.dir, "a/bin"), env: {} };
    fs.mkdirSync(machine.bin, { recursive: true });
    installPi(machine, model);
    const [pi, log] = [join(machine.bin, "pi"), join(repo.dir, "pi-processes")];
    const noting = `case "$*" in *rpc*) echo started >> "${log}";; esac\nexec`;
    fs.writeFileSync(
      pi,
      fs.readFileSync(pi, "utf8").replace("exec", () => noting),
    );
    const started = () => fs.readFileSync(log, "utf8").trim().split("\n");
    const listAgents = () => repo.processes("ORCH_ROLE=worker");
    await repo.worker("a", { env: { ...machine.env, PATH: `${machine.bin}:${repo.env.PATH}` } });

    await repo.runRemotely("T-1", "T-2");
    expect(started()).toHaveLength(1);
    repo.commit({
      "orch.config.json": JSON.stringify({ agent: { command: ["sh", "-c", block] }, ...getSandboxConfig() }),
    });
    const requestCount = model.requests.length;
    expect((await repo.runRemotely("T-3")).getTask("T-3").reason).toBe("stop");
    expect([model.requests.length, listAgents()]).toEqual([requestCount, []]);
    await repo.runRemotely("T-4", "--agent", "pi");
    expect(started()).toHaveLength(2);
    await waitUntil(() => listAgents().length === 0);
  },
);

testWithTemporal("a worker stops the agent of a batch that has crashed, and a resume finds the work", async () => {
  const work = `[ $N = 1 ] && { echo early > early.txt; mark began; await never; }; finish`;
  const repo = await createRemoteFixture({ timeout: 10, tasks: [createTaskFiles("T-1", { work })] });
  const worker = await repo.worker("a");
  await repo.runRemotely("all", "--detach");
  await repo.waitForMarker("began");
  process.kill(repo.getBatchPid(), "SIGKILL");
  await worker.waitForOutput("T-1 has left");
  worker.child.kill("SIGKILL");
  await repo.worker("b");

  expect((await repo.runCommand("resume")).show("early.txt")).toBe("early");
  expect(repo.remoteRefs()).toEqual(["refs/heads/main"]);
});

testWithTemporal("a worker of another version gets no task, and the batch says so", async () => {
  const repo = await createRemoteFixture({ tasks: [createTaskFiles("T-1")] });
  const orch = createInstalledCopy(repo, { version: "0.0.1" });
  const missing = await repo.worker("old", { orch }).catch((error) => error.message);
  const [, directory] = missing.match(/npm install --prefix "(.+?)" "@temporalio\/worker@/);
  fs.mkdirSync(directory, { recursive: true });
  fs.symlinkSync(join(PACKAGE_ROOT, "node_modules"), join(directory, "node_modules"));
  await repo.worker("old", { orch });
  await repo.runRemotely("all", "--detach");

  const batch = await repo.waitForStatus((now) => now.getTask("T-1").reason?.includes("another version: old (0.0.1)"));
  expect([batch.getTask("T-1").state, repo.countCalls("worker")]).toEqual(["waiting", 0]);
});

test("an SDK that does not load is reported, with a line that installs one copy of the tested version", async () => {
  const repo = createRepositoryWithOrigin({ tasks: [createTaskFiles("T-1")] });
  const [node, script] = createInstalledCopy(repo);
  for (const name of ["worker", "envconfig"])
    fs.mkdirSync(join(repo.dir, "installed/node_modules/@temporalio", name), { recursive: true });
  const options = { cwd: repo.root, env: repo.env, extendEnv: false, reject: false };
  const { exitCode, stderr } = await execa(
    node,
    [script, "worker", "--temporal", `127.0.0.1:${await findFreePort()}`],
    options,
  );

  const { devDependencies } = JSON.parse(fs.readFileSync(join(PACKAGE_ROOT, "package.json"), "utf8"));
  const [sdk, envconfig] = ["worker", "envconfig"].map((name) => devDependencies[`@temporalio/${name}`]);
  expect([exitCode, stderr.includes("SDK, which does not load")]).toEqual([2, true]);
  expect(stderr.match(/(?<="@temporalio\/)[^"]+/g)).toEqual([
    `worker@${sdk}`,
    `envconfig@${envconfig}`,
    `common@${sdk}`,
    `proto@${sdk}`,
  ]);
});

test("with no server, no remote or a bad address, nothing starts and the message names the cause", async () => {
  const repo = createRepositoryWithOrigin({ tasks: [createTaskFiles("T-1")] });
  const address = `127.0.0.1:${await findFreePort()}`;
  const refusal = async (where, ...args) => {
    const { exitCode, stderr } = await where.orch(...args);
    expect([exitCode, where.has(".git/orch/batches")]).toEqual([2, false]);
    return stderr;
  };
  expect(await refusal(repo, "run", "all", "--temporal", address)).toContain(`server at ${address} cannot be used`);
  expect(await refusal(repo, "worker", "--temporal", address)).toContain(`server at ${address} cannot be used`);
  expect(await refusal(repo, "worker", "--temporal", `http://${address}`)).toContain("Write HOST:PORT");
  expect(await refusal(repo, "worker")).toContain("--temporal HOST:PORT");
  const alone = createTestRepository({ tasks: [createTaskFiles("T-1")], config: { temporal: address } });
  expect(await refusal(alone, "run", "all")).toContain("has none named origin");
});

test("with no server, a task that names a machine runs here, and the run says so", async () => {
  const batch = await createTestRepository({ tasks: [createTaskFiles("T-1", { header: "**Runs on:** gpu" })] }).run(
    "all",
  );
  expect([batch.exitCode, batch.all]).toEqual([0, expect.stringContaining("T-1 will run here")]);
});
