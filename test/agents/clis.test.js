import fs from "node:fs";
import { join } from "node:path";
import { describe, expect, test } from "vitest";
import { createAgent } from "../../src/agents/index.ts";
import { findProgram } from "../../src/process/find-program.ts";
import { createLinuxBackend } from "../../src/sandbox/linux.ts";
import { installAgent, writeHomeFile } from "../support/agents.js";
import { createScratchRepository, waitUntil } from "../support/environment.js";
import {
  createErrorReply,
  createReplySequence,
  createShellReply,
  createTextReply,
  startMockModel,
} from "../support/model.js";
import { requireSandbox } from "../support/programs.js";

/** Orchard's sandbox, in which the repository has `access`, and HOME and the temp directory are writable. */
function createWrapper({ root, home, env }, access) {
  requireSandbox();
  const rules = [...[home, env.TMPDIR].map((path) => ({ path, access: "write" })), { path: root, access }];
  return createLinuxBackend(findProgram("bwrap", env)).createWrapper(() => ({ rules, emptyFile: "" }));
}

/** One sandboxed session of a real CLI against `script`, which also gets the session. */
async function runSession(agent, script, { prepare, choice, setup, turn } = {}) {
  const model = await startMockModel((request) => script(request, session));
  const repo = installAgent(agent, createScratchRepository(), model);
  prepare?.(repo, model);
  const session = createAgent({ agent, sandbox: "workspace-write", ...choice }).open({
    role: "worker",
    cwd: repo.root,
    env: repo.env,
    wrapper: createWrapper(repo, setup?.role === "reviewer" ? "read" : "write"),
    instructions: 'Standing "text"\nof the role.',
    limits: { stall: 120_000, total: 150_000 },
    ...setup,
  });
  const events = [];
  const result = await session.run({ prompt: "Do the task.", onEvent: (event) => events.push(event), ...turn });
  expect(repo.processes()).toEqual([]);
  const sumUsage = (key) => events.reduce((sum, event) => sum + (event.usage?.[key] ?? 0), 0);
  return { result, events, spent: sumUsage, repo, session, requests: model.requests };
}

const LISTEN = `node -e "require('net').createServer().listen(0, '127.0.0.1', function () { console.log('listening'); this.close() })"`;

describe.each(["pi", "codex", "claude"])("%s", (agent) => {
  test("works in its working directory, may listen on loopback, and reports its calls, tokens and answer", async () => {
    const script = createReplySequence(
      createShellReply(`echo $ORCH_ROLE > out.txt; ${LISTEN}`),
      createTextReply("All done."),
    );
    const {
      result,
      events,
      spent: sumUsage,
      repo,
      requests,
      session,
    } = await runSession(agent, script, {
      turn: { prompt: "/exit is where the task is" },
    });
    expect(result).toEqual({ kind: "finished", text: "All done." });
    expect(repo.read("out.txt")).toBe("worker\n");
    expect(requests[0].system).toContain('Standing "text"\nof the role.');
    expect(requests[0].prompt).toContain("/exit is where the task is");
    const [call, outcome, text] = events.filter(({ type }) => ["tool", "result", "text"].includes(type));
    expect(call).toMatchObject({ type: "tool", input: expect.stringContaining("> out.txt") });
    expect(outcome).toEqual({
      type: "result",
      id: call.id,
      output: expect.stringMatching(/^listening/),
      failed: false,
    });
    expect(text).toEqual({ type: "text", text: "All done." });
    expect(["input", "cached", "output"].map(sumUsage)).toEqual([120, 80, 20]);
    expect(sumUsage("cost") > 0).toBe(agent !== "codex");
    expect(session.steer("Too late.")).toBe(false);
  });

  test("receives a message sent during a command, and one sent during its final response", async () => {
    const {
      result,
      requests,
      repo,
      spent: sumUsage,
    } = await runSession(agent, ({ prompt, turn }, session) => {
      if (prompt.includes("Second note")) return createTextReply("Heard both.");
      if (turn === 0) return session.steer("First note") && createShellReply("sleep 0.3; echo whole >> out.txt");
      return prompt.includes("First note") && session.steer("Second note")
        ? createTextReply("Heard one.")
        : new Promise(() => {});
    });
    expect(result).toEqual({ kind: "finished", text: "Heard both." });
    expect(requests.at(-1).prompt).toMatch(/Do the task.*First note.*Second note/s);
    expect(repo.read("out.txt")).toBe("whole\n");
    expect(sumUsage("output")).toBe(30);
  });

  test("cannot write as a reviewer", async () => {
    const script = createReplySequence(createShellReply("echo x > out.txt"), createTextReply("Verdict: APPROVE"));
    const { result, repo, requests } = await runSession(agent, script, { setup: { role: "reviewer" } });
    expect(result).toEqual({ kind: "finished", text: "Verdict: APPROVE" });
    expect(repo.has("out.txt")).toBe(false);
    expect(requests[0].tools.filter((name) => /^(edit|write)$/i.test(name))).toEqual([]);
  });

  test("has no sandbox of its own inside Orchard's", async () => {
    const script = createReplySequence(
      createShellReply(`touch ~/outside; ${LISTEN.replace("0, '127.0.0.1'", "'dev.sock'")}`),
    );
    const { repo, requests } = await runSession(agent, script);
    expect(requests[1].results[0]).toMatch(/^listening$/m);
    expect(repo.has("../home/outside")).toBe(true);
  });

  test("may run commands as the reviewer of a browser check", async () => {
    const setup = { role: "reviewer", runsCommands: true };
    expect(
      (await runSession(agent, createReplySequence(createShellReply(LISTEN)), { setup })).requests[1].results[0],
    ).toMatch(/^listening$/m);
  });

  test.each([
    ["rate", { kind: "infrastructure", failure: { cause: "limit" } }],
    ["login", { kind: "infrastructure", failure: { cause: "login", message: expect.stringMatching(/login\W/) } }],
    ["credit", { kind: "infrastructure", failure: { cause: "credit" } }],
    ["outage", { kind: "infrastructure", failure: { cause: "outage" } }],
    ["model", { kind: "infrastructure", failure: { cause: "install", message: expect.stringContaining("--model") } }],
    ["context", { kind: "failed", cause: "context" }],
  ])("reads the provider's %s error", async (error, expected) => {
    expect((await runSession(agent, () => createErrorReply(error))).result).toMatchObject(expected);
  });

  test("reads when a usage limit ends", async () => {
    const resetsAt = Math.round(Date.now() / 1000) + 7200;
    const subscribe = ({ env }) => Object.assign(env, { ANTHROPIC_API_KEY: undefined, CLAUDE_CODE_OAUTH_TOKEN: "x" });
    const prepare = agent === "claude" ? subscribe : (repo) => Object.assign(repo.env, { TZ: process.env.TZ });
    const { failure } = (await runSession(agent, () => createErrorReply("usage", resetsAt), { prepare })).result;
    expect(failure.cause).toBe("limit");
    expect(failure.until / 1000 - resetsAt).toBeGreaterThanOrEqual(0);
    expect(failure.until / 1000 - resetsAt).toBeLessThanOrEqual(60);
  });

  test("is stopped in the middle of a command, and leaves nothing running", async () => {
    const controller = new AbortController();
    const prepare = (repo) => waitUntil(() => repo.has("up")).then(() => controller.abort());
    const script = createReplySequence(createShellReply("setsid sleep 600 & touch up; sleep 600"));
    const { result } = await runSession(agent, script, { prepare, turn: { signal: controller.signal } });
    expect(result).toEqual({ kind: "stopped" });
  });

  test("has its tokens counted although it never finishes", async () => {
    const { spent: sumUsage } = await runSession(
      agent,
      createReplySequence(createShellReply("echo 1"), createShellReply("echo 2"), createErrorReply("rate")),
    );
    expect(["input", "cached", "output"].map(sumUsage)).toEqual([120, 80, 20]);
  });

  test("is looping when it repeats a call to the same result", async () => {
    expect((await runSession(agent, () => createShellReply("echo same"))).result).toMatchObject({
      kind: "failed",
      cause: "looping",
    });
  });
});

describe("pi", () => {
  const createProviderExtension = (name, url) => `export default (pi) => pi.registerProvider("${name}", {
    baseUrl: "${url}/v1", apiKey: "x", api: "openai-completions",
    models: [{ id: "special", name: "S", reasoning: false, input: ["text"], contextWindow: 99000, maxTokens: 999,
      cost: { input: 0, output: 0, cacheRead: 0, cacheWrite: 0 } }] });`;
  const markerExtension = `import fs from "node:fs"; export default () => fs.writeFileSync("loaded", "");`;
  const writePiPackage = (repo, directory, name, code) => {
    writeHomeFile(repo, `.pi/agent/${directory}/package.json`, {
      name,
      version: "1.0.0",
      pi: { extensions: ["./main.ts"] },
    });
    writeHomeFile(repo, `.pi/agent/${directory}/main.ts`, code);
  };

  test.each(["loose", "npm", "git"])("reaches the model of a %s extension, and loads no other", async (kind) => {
    const prepare = (repo, { url }) => {
      writeHomeFile(repo, ".pi/agent/extensions/loose.ts", createProviderExtension("loose", url));
      writeHomeFile(repo, ".pi/agent/extensions/other.ts", markerExtension);
      writePiPackage(repo, "npm/node_modules/@corp/models", "@corp/models", createProviderExtension("npm", url));
      writePiPackage(repo, "git/example.invalid/corp/models", "models", createProviderExtension("git", url));
      writePiPackage(repo, "npm/node_modules/taskplane", "taskplane", `${markerExtension} // registerProvider`);
      const packages = [
        "npm:@corp/models@1.0.0",
        { source: "git:git@example.invalid:corp/models.git@v1" },
        "npm:taskplane",
      ];
      writeHomeFile(repo, ".pi/agent/settings.json", { packages });
    };
    const { result, requests, repo } = await runSession("pi", createReplySequence(), {
      prepare,
      choice: { model: `${kind}/special` },
    });
    expect([result.kind, requests[0]?.model, repo.has("loaded")]).toEqual(["finished", "special", false]);
  });

  test("is stalled when its model never answers, but not during a long quiet command", async () => {
    const script = ({ turn }) => (turn === 0 ? createShellReply("sleep 4; touch built") : new Promise(() => {}));
    const { result, repo } = await runSession("pi", script, { setup: { limits: { stall: 3000, total: 150_000 } } });
    expect([result.cause, repo.has("built")]).toEqual(["stalled", true]);
  });

  test.each([
    ["has no model of that name", () => {}, { model: "absent/none" }, "install", "--model"],
    [
      "has never been logged in",
      (repo) => fs.rmSync(join(repo.home, ".pi"), { recursive: true }),
      {},
      "login",
      "/login",
    ],
    [
      "is not installed",
      (repo) => fs.rmSync(join(repo.bin, "pi")),
      { program: ["absent"] },
      "install",
      "npm install -g",
    ],
  ])("says what to do when it %s", async (_, prepare, choice, cause, remedy) => {
    const { result } = await runSession("pi", createReplySequence(), { prepare, choice });
    expect(result).toEqual({ kind: "infrastructure", failure: { cause, message: expect.stringContaining(remedy) } });
  });

  test("says how to upgrade when it is too old", async () => {
    const prepare = (repo) => {
      repo.write({
        "pi-coding-agent/package.json": '{ "version": "0.74.2" }',
        "pi-coding-agent/dist/cli.js": "#!/bin/sh\nexec sleep 600",
      });
      fs.rmSync(join(repo.bin, "pi"));
      fs.symlinkSync(join(repo.root, "pi-coding-agent/dist/cli.js"), join(repo.bin, "pi"));
    };
    const { failure } = (await runSession("pi", createReplySequence(), { prepare })).result;
    expect(failure.message).toMatch(/0\.74\.2 is too old.*npm install -g/s);
  });

  test("is terminated if it does not exit after its result", async () => {
    const hangingExtension = `export default (pi) => pi.on("session_shutdown", () => new Promise(() => setInterval(() => {}, 99)));`;
    const prepare = (repo) =>
      writeHomeFile(repo, ".pi/agent/extensions/a.ts", `${hangingExtension} // registerProvider`);
    expect((await runSession("pi", createReplySequence(), { prepare })).result).toEqual({
      kind: "finished",
      text: "done",
    });
  });
});

test("Codex with full access and no wrapper writes outside its directory", async () => {
  const options = { choice: { sandbox: "danger-full-access" }, setup: { wrapper: undefined } };
  expect(
    (await runSession("codex", createReplySequence(createShellReply("touch ../outside")), options)).repo.has(
      "../outside",
    ),
  ).toBe(true);
});

test("a sandbox that fails to start is the machine's failure, and no model is called", async () => {
  const prepare = (repo) =>
    repo.write({ "../bin/bwrap": "#!/bin/sh\necho 'bwrap: No permissions to create a new namespace' >&2\nexit 1" });
  const { result, requests } = await runSession("codex", createReplySequence(), { prepare });
  expect(result.failure).toEqual({ cause: "machine", message: expect.stringContaining("No permissions") });
  expect(requests).toEqual([]);
});
