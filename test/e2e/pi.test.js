import fs from "node:fs";
import { join } from "node:path";
import { describe, expect, test } from "vitest";
import { commands } from "../../src/commands/table.ts";
import { installPi, writeHomeFile } from "../support/agents.js";
import { createScratchRepository, PACKAGE_ROOT, waitUntil } from "../support/environment.js";
import {
  createErrorReply,
  createShellReply,
  createSuccessScript,
  createTextReply,
  createToolReply,
  getRole,
  startMockModel,
} from "../support/model.js";
import {
  EXAMPLE_COMMAND,
  EXAMPLE_DIRECTORY,
  EXTENSION_PATH,
  expectExampleIntegrated,
  startPiSession,
} from "../support/pi.js";
import { getSandboxConfigFiles, requireSandbox } from "../support/programs.js";
import { createTaskFolders } from "../support/tasks.js";

const UNREVIEWED = { header: "## Review Level: 0" };
const ONE_TASK = createTaskFolders({ "T-1": UNREVIEWED });
const works = createSuccessScript('echo x > "$(basename $DIR).txt"');

async function createProject(script, files = ONE_TASK, settings = {}) {
  const model = await startMockModel(script);
  const calls = (role) => model.requests.filter((request) => getRole(request) === role);
  return {
    repo: installPi(createScratchRepository({ ...getSandboxConfigFiles(), ...files }), model, settings),
    model,
    calls,
  };
}

/** Delays a script's replies until `open` is called. */
function createDelayedScript(script) {
  let open;
  const gate = new Promise((resolve) => {
    open = resolve;
  });
  return { open, script: (request) => gate.then(() => script(request)) };
}

const replyWithBlocked = ({ turn }) =>
  turn === 0 ? createShellReply("echo 'Which colour?' > taskplane-tasks/T-1-work/.BLOCKED") : createTextReply("done");

test.each(["committed", "uncommitted"])("the first example runs from pi, with what init wrote %s", async (kind) => {
  const { repo, calls } = await createProject(createSuccessScript(EXAMPLE_COMMAND), { "README.md": "A project\n" });
  await repo.orch("init", "--preset", "full");
  if (kind === "committed") repo.commit();
  const before = [repo.git("rev-parse", "HEAD"), repo.git("status", "--porcelain")];
  const pi = await startPiSession(repo);

  await pi.type(`/orch ${EXAMPLE_DIRECTORY}/PROMPT.md`);
  await pi.waitForOutput(/EXAMPLE-001 .* landed.*Batch finished.*1 done.*Next: \/orch-integrate/s);
  expect(await pi.type("/orch-status")).toContain("EXAMPLE-001");
  const { branch } = JSON.parse(await pi.type("/orch-status --json"));
  expect(repo.git("show", `${branch}:hello-taskplane.md`)).toContain("Hello");
  expect([repo.git("rev-parse", "HEAD"), repo.git("status", "--porcelain")]).toEqual(before);
  expect(pi.getWidgetText()).toContain("/orch-integrate");

  await pi.type("/orch-integrate");
  expectExampleIntegrated(repo);
  await pi.waitFor(() => pi.getWidgetText() === "");
  expect(calls("other")).toEqual([]);
});

test("a batch is paused and resumed from pi, and its workers use the session's model", async () => {
  const { open, script } = createDelayedScript(works);
  const { repo, calls } = await createProject(
    script,
    createTaskFolders({ "T-1": UNREVIEWED, "T-2": { ...UNREVIEWED, needs: ["T-1"] } }),
  );
  const pi = await startPiSession(repo);
  await pi.request({ type: "set_model", provider: "mock", modelId: "other" });
  await pi.request({ type: "set_thinking_level", level: "high" });

  await pi.type("/orch all");
  await pi.waitFor(() => calls("worker").length > 0 && /running · 0\/2 done.*T-1/s.test(pi.getWidgetText()));
  await pi.type("/orch-pause");
  open();
  await pi.waitForOutput(/Batch paused.*Next: \/orch-resume/s);
  expect(calls("worker").filter(({ prompt }) => prompt.includes("T-2"))).toEqual([]);

  await pi.type("/orch-resume");
  await pi.waitForOutput(/Batch finished.*2 done/);
  expect(new Set(calls("worker").map(({ model, body }) => `${model} ${body.reasoning_effort}`))).toEqual(
    new Set(["other high"]),
  );
  expect(calls("other")).toEqual([]);
});

test("a batch outlives its session, and the next session picks it up", async () => {
  const { open, script } = createDelayedScript(works);
  const { repo, calls } = await createProject(script, ONE_TASK, { packages: [PACKAGE_ROOT] });
  const first = await startPiSession(repo, []);
  await first.type("/orch all");
  await first.request({ type: "new_session" });
  await first.quit();

  const pi = await startPiSession(repo, []);
  await pi.waitFor(() => calls("worker").length > 0 && pi.getWidgetText().includes("T-1"));
  open();
  await pi.waitForOutput(/Batch finished.*1 done/);
  expect(calls("worker")[0].tools).toEqual(["read", "bash", "edit", "write"]);
});

test("workers reach a model that only the session's own extension provides", async () => {
  const { repo, model, calls } = await createProject(works);
  const cost = { input: 0, output: 0, cacheRead: 0, cacheWrite: 0 };
  const models = [{ id: "own", name: "Own", input: ["text"], contextWindow: 99_000, maxTokens: 999, cost }];
  const provider = { baseUrl: `${model.url}/v1`, apiKey: "x", api: "openai-completions", models };
  writeHomeFile(repo, "corp.ts", `export default (pi) => pi.registerProvider("corp", ${JSON.stringify(provider)});`);
  const pi = await startPiSession(repo, [
    "-e",
    EXTENSION_PATH,
    "-e",
    join(repo.home, "corp.ts"),
    "--model",
    "corp/own",
  ]);
  fs.rmSync(join(repo.bin, "pi"));
  await pi.type("/orch all");
  await pi.waitForOutput(/Batch finished.*1 done/);
  expect(calls("worker")[0].model).toBe("own");
});

test("pi offers every command, and none inside an agent", async () => {
  const { repo } = await createProject(works);
  const offered = async (env) =>
    (await (await startPiSession(repo, undefined, env)).request({ type: "get_commands" })).commands.map(
      ({ name }) => name,
    );
  const aliases = ["orch", "taskplane-settings"];
  expect(await offered()).toEqual(expect.arrayContaining([...commands.map(({ name }) => `orch-${name}`), ...aliases]));
  expect((await offered({ ORCH_ROLE: "worker" })).filter((name) => /orch|task/.test(name))).toEqual([]);
});

test("bare /orch names the next step, bad input is explained, and a dirty checkout prompts for confirmation", async () => {
  // The first step depends on the absence of orch.config.json, so the sandbox cannot be disabled there.
  requireSandbox();
  const { repo } = await createProject(works, { "README.md": "" });
  const pi = await startPiSession(repo);
  expect(await pi.type("/orch")).toContain("Next: /orch-init");
  repo.commit(ONE_TASK);
  expect(await pi.type("/orch")).toMatch(/1 task to do: T-1.*Next: \/orch all/s);
  expect(await pi.type("/orch T-9")).toContain("T-9");
  expect(await pi.type("/orch-plan --nonsense")).toContain("/orch-plan --help");

  repo.write({ "README.md": "Changed" });
  const typing = pi.type("/orch all");
  expect(await pi.answer(true)).toContain("Start anyway?");
  await typing;
  await pi.waitForOutput(/Batch finished/);
  expect(await pi.type("/orch")).toContain("Next: /orch-integrate");
});

describe("the supervisor", () => {
  const supervised = (worker, supervisor) => (request) =>
    (getRole(request) === "worker" ? worker : supervisor)(request);

  test("is triggered by a blocked task and answers it, but may not integrate without a request", async () => {
    const replies = [
      createToolReply("orch_logs", { id: "T-1" }),
      createToolReply("orch_integrate"),
      createToolReply("orch_send", { id: "T-1", message: "Use green." }),
    ];
    const worker = (request) => (request.prompt.includes("Use green.") ? works(request) : replyWithBlocked(request));
    const { repo, calls } = await createProject(supervised(worker, ({ turn }) => replies[turn]));
    const pi = await startPiSession(repo);
    await pi.type("/orch all");
    await pi.waitForOutput(/T-1 .* is blocked.*Batch finished[^\n]*1 done/s);
    await pi.waitFor(() => calls("other").length >= 4);

    const { prompt, results } = calls("other")[3];
    expect(prompt).toMatch(/<report>.*Which colour\?/s);
    expect(results).toEqual([".BLOCKED", "Only the user", "T-1"].map((text) => expect.stringContaining(text)));
  });

  test("is triggered a limited number of times by a task that it retries, in only one of two sessions", async () => {
    const retries = ({ body }) =>
      body.messages.at(-1).role === "tool" ? createTextReply("Retried.") : createToolReply("orch_retry", { id: "T-1" });
    const { repo } = await createProject(supervised(replyWithBlocked, retries));
    const [onlooker, pi] = [await startPiSession(repo), await startPiSession(repo)];
    await pi.type("/orch all");
    await pi.waitForOutput(/(is blocked.*Batch finished.*){3}/s);
    await onlooker.waitForOutput(/is blocked/);

    const runs = async (session) => {
      await waitUntil(async () => !(await session.request({ type: "get_state" })).isStreaming);
      return session.records.filter(({ toolName, type }) => type === "tool_execution_end" && toolName === "orch_retry")
        .length;
    };
    expect([await runs(pi), await runs(onlooker)]).toEqual([2, 0]);
  });

  test("receives the remedy for an expired login", async () => {
    const { repo, calls } = await createProject(
      supervised(
        () => createErrorReply("login"),
        () => createTextReply("Noted."),
      ),
    );
    await (await startPiSession(repo)).type("/orch all");
    expect((await waitUntil(() => calls("other")[0])).prompt).toMatch(/paused.*\/login/s);
  });

  test("starts and integrates a batch on a natural-language request", async () => {
    const replies = {
      "Run it all": createToolReply("orch_start", { targets: ["all"] }),
      "Bring it in": createToolReply("orch_integrate"),
    };
    const obeys = ({ last, body }) => (body.messages.at(-1).role === "tool" ? createTextReply("Done.") : replies[last]);
    const { repo } = await createProject(supervised(works, obeys));
    const pi = await startPiSession(repo);
    await pi.type("Run it all");
    await pi.waitForOutput(/Batch finished/);
    await pi.type("Bring it in");
    const integrated = ({ type, toolName }) => type === "tool_execution_end" && toolName === "orch_integrate";
    expect(await pi.waitFor(() => pi.records.find(integrated))).toMatchObject({ isError: false });
    expect([repo.git("show", "HEAD:T-1-work.txt"), repo.read("T-1-work.txt")]).toEqual(["x", "x\n"]);
  });
});
