import { execFileSync } from "node:child_process";
import { once } from "node:events";
import fs from "node:fs";
import { createServer } from "node:http";
import { createServer as createHttpsServer } from "node:https";
import { homedir } from "node:os";
import { dirname, join } from "node:path";
import { beforeEach, describe, expect, onTestFinished, test } from "vitest";
import { installAgent, writeHomeFile } from "../support/agents.js";
import { createTaskFiles, createTestRepository } from "../support/batch.js";
import {
  createCompletionReply,
  createShellReply,
  createSuccessScript,
  createTextReply,
  createToolReply,
  getRole,
  startMockModel,
} from "../support/model.js";
import { requireProgram, requireSandbox } from "../support/programs.js";

const LOGIN_FILES = { pi: ".pi/agent/auth.json", codex: ".codex/auth.json", claude: ".claude/.credentials.json" };
const SETTINGS_FILES = { pi: ".pi/agent/settings.json", codex: ".codex/config.toml", claude: ".claude/settings.json" };

beforeEach(requireSandbox);

const readHome = (repo, path) => fs.readFileSync(join(repo.home, path), "utf8");
const listDenials = (batch) => batch.notices.map(({ text }) => text).filter((text) => text.includes("sandbox denied"));
const runProgram = (repo, command, cwd = repo.root) =>
  execFileSync("sh", ["-c", command], { cwd, env: repo.env, encoding: "utf8", stdio: "pipe" });

/** Resolves to the server's URL. The server closes when the test ends. */
async function listenOnLoopback(server) {
  await once(server.listen(0, "127.0.0.1"), "listening");
  onTestFinished(() => server.close().closeAllConnections());
  return `http://127.0.0.1:${server.address().port}`;
}

/** Packs a package whose main module exports 42, and returns the tarball's path outside the repository. */
function createTarball(repo) {
  repo.write({
    "../package/package.json": JSON.stringify({ name: "answer", version: "1.0.0" }),
    "../package/index.js": "module.exports = 42;\n",
  });
  runProgram(repo, "tar czf answer.tgz package", repo.dir);
  return join(repo.dir, "answer.tgz");
}

/** A repository with one task for the real `agent`, whose model follows `script`. */
async function createAgentProject(agent, script, { level = 0, ...options } = {}) {
  const model = await startMockModel(script);
  const repo = createTestRepository({ tasks: [createTaskFiles("T-1", { level })], config: { agent }, ...options });
  return { repo: installAgent(agent, repo, model), model };
}

describe.each(["pi", "codex", "claude"])("the real %s in the sandbox", (agent) => {
  const SERVER = `const http = require("node:http");
http.createServer((_, response) => response.end("tcp-ok")).listen(process.env.PORT, "127.0.0.1");
http.createServer((_, response) => response.end("unix-ok")).listen(process.env.TMPDIR + "/dev.sock");`;
  const CURL = "curl -sS --retry 10 --retry-delay 1 --retry-all-errors";
  const READ_CALLS = {
    pi: createToolReply("read", { path: "out.txt" }),
    codex: createShellReply("cat out.txt"),
    claude: createToolReply("Read", { file_path: "out.txt" }),
  };

  test("serves, installs and commits, cannot write to HOME or read another login, and is integrated", async () => {
    requireProgram("curl");
    const otherLogins = Object.entries(LOGIN_FILES).flatMap(([name, path]) => (name === agent ? [] : path));
    const calls = {
      // Codex kills a finished command's process group, and keeps a command that outlasts `yield_time_ms`.
      start:
        agent === "codex"
          ? createToolReply("exec_command", { cmd: "node server.cjs", yield_time_ms: 250 })
          : createShellReply("node server.cjs >/dev/null 2>&1 & sleep 0.2"),
      request: createShellReply(
        `${CURL} http://127.0.0.1:$PORT; ${CURL} --unix-socket "$TMPDIR/dev.sock" http://localhost`,
      ),
      install: createShellReply(
        `npm install --offline --no-audit ./answer.tgz && node -p 'require("answer")' > out.txt`,
      ),
      home: createShellReply("echo x > ~/.toolrc"),
      settings: createShellReply(`echo x >> ~/${SETTINGS_FILES[agent]}`),
      logins: createShellReply(`cd && cat ${otherLogins.join(" ")}; cd - >/dev/null`),
      commit: createShellReply("git add -A && git commit -qm 'Add the dependency' && git log -1 --format=%s"),
    };
    const script = (request) => {
      if (getRole(request) === "worker")
        return (
          [...Object.values(calls), createCompletionReply("true", request)][request.turn] ?? createTextReply("done")
        );
      return request.turn === 0 ? READ_CALLS[agent] : createTextReply("Verdict: APPROVE");
    };
    const { repo, model } = await createAgentProject(agent, script, {
      level: 2,
      files: { "server.cjs": SERVER, "package.json": "{}\n", ".gitignore": "node_modules\n" },
      verify: "grep -x 42 out.txt",
    });
    repo.commit({ "answer.tgz": fs.readFileSync(createTarball(repo)) });
    for (const path of otherLogins) writeHomeFile(repo, path, "other-login");
    // Directories that exist are read-only, and an agent may try to fill them at start-up.
    for (const name of ["skills", "plugins", "rules", "agents", "prompts", "bin", "sessions"])
      fs.mkdirSync(join(repo.home, dirname(SETTINGS_FILES[agent]), name), { recursive: true });

    const batch = await repo.run("all");
    const getResults = (role) => model.requests.findLast((request) => getRole(request) === role)?.results ?? [];
    const results = Object.fromEntries(Object.keys(calls).map((name, index) => [name, getResults("worker")[index]]));
    expect(batch.getTaskStates(), `${batch.all}\n${JSON.stringify(results)}`).toEqual({ "T-1": "done" });
    expect(results).toMatchObject({
      request: expect.stringMatching(/tcp-ok.*unix-ok/s),
      logins: expect.not.stringContaining("other-login"),
      commit: expect.stringContaining("Add the dependency"),
    });
    expect(getResults("reviewer")).toEqual([expect.stringMatching(/\b42$/m)]);
    expect(listDenials(batch)).toEqual(
      [".toolrc", SETTINGS_FILES[agent]].map((path) =>
        expect.stringContaining(`a write to ${join(repo.home, path)}. To allow it, add the path to "sandboxPaths"`),
      ),
    );
    expect(fs.existsSync(join(repo.home, ".toolrc"))).toBe(false);
    expect(readHome(repo, SETTINGS_FILES[agent])).not.toMatch(/^x$|}x$/m);

    expect(await repo.orch("integrate")).toMatchObject({ exitCode: 0 });
    expect([repo.read("out.txt"), repo.git("status", "--porcelain")]).toEqual(["42\n", ""]);
  });
});

describe("Claude Code in the sandbox", () => {
  test("writes its protected project files, and moves no command to the background", async () => {
    const { repo, model } = await createAgentProject("claude", (request) => {
      const calls = [
        createToolReply("Write", { file_path: join(repo.root, ".npmrc"), content: "fund=false\n" }),
        createToolReply("Write", { file_path: join(repo.root, ".husky/pre-commit"), content: "npm test\n" }),
        createToolReply("Bash", { command: "sleep 3; echo too-late", timeout: 1000 }),
        createCompletionReply("true", request),
      ];
      return calls[request.turn];
    });
    const batch = await repo.run("all");
    expect([batch.show(".npmrc"), batch.show(".husky/pre-commit")]).toEqual(["fund=false", "npm test"]);
    expect([repo.has(".npmrc"), listDenials(batch)]).toEqual([false, []]);
    // A command in the background would be killed when the model ends its turn to wait for it.
    const { results, body } = model.requests.at(-1);
    expect(results[2]).toMatch(/timed out/i);
    expect(results[2]).not.toMatch(/background/i);
    const { description, input_schema } = body.tools.find(({ name }) => name === "Bash");
    expect(input_schema.properties).not.toHaveProperty("run_in_background");
    expect(description).toMatch(/default\D*600000/i);
  });
});

describe("an OAuth refresh in the sandbox is saved to the user's login", () => {
  const script = createSuccessScript("echo work > out.txt");

  /** Returns a request handler that answers with `tokens`, and the bodies of its refresh requests. */
  function createTokenEndpoint(tokens) {
    const bodies = [];
    const handleRequest = async (request, response) => {
      if (!request.url.endsWith("/token")) return response.writeHead(404).end("{}");
      bodies.push(Buffer.concat(await request.toArray()).toString());
      response.writeHead(200, { "content-type": "application/json" }).end(JSON.stringify(tokens));
    };
    return { handleRequest, bodies };
  }

  async function expectRefresh(agent, repo, endpoint) {
    const batch = await repo.run("all");
    expect(batch.getTaskStates(), batch.all).toEqual({ "T-1": "done" });
    expect(endpoint.bodies).toEqual([expect.stringContaining("old-refresh")]);
    expect(readHome(repo, LOGIN_FILES[agent])).toContain("new-refresh");
    expect(listDenials(batch)).toEqual([]);
  }

  test("pi", async () => {
    const { repo, model } = await createAgentProject("pi", script);
    const endpoint = createTokenEndpoint({ access: "new-access", refresh: "new-refresh", expires: Date.now() + 864e5 });
    const url = await listenOnLoopback(createServer(endpoint.handleRequest));
    const extension = `export default (pi) => pi.registerProvider("corp", {
      baseUrl: "${model.url}/v1", api: "openai-completions",
      oauth: { name: "Corp", login() {}, getApiKey: ({ access }) => access,
        refreshToken: async ({ refresh }) => (await fetch("${url}/token", { method: "POST", body: refresh })).json() },
      models: [{ id: "m", name: "M", reasoning: false, input: ["text"], contextWindow: 99000, maxTokens: 999,
        cost: { input: 0, output: 0, cacheRead: 0, cacheWrite: 0 } }] });`;
    writeHomeFile(repo, ".pi/agent/extensions/corp.ts", extension);
    writeHomeFile(repo, SETTINGS_FILES.pi, { defaultProvider: "corp", defaultModel: "m" });
    writeHomeFile(repo, LOGIN_FILES.pi, { corp: { type: "oauth", access: "old", refresh: "old-refresh", expires: 1 } });
    await expectRefresh("pi", repo, endpoint);
  });

  test("Codex", async () => {
    const { repo } = await createAgentProject("codex", script);
    const createJwt = (exp) =>
      [{ alg: "none" }, { exp, "https://api.openai.com/auth": { chatgpt_account_id: "account" } }, "signature"]
        .map((part) => Buffer.from(JSON.stringify(part)).toString("base64url"))
        .join(".");
    const createTokens = (exp, refresh_token) => ({
      id_token: createJwt(exp),
      access_token: createJwt(exp),
      refresh_token,
      account_id: "account",
    });
    const endpoint = createTokenEndpoint(createTokens(Math.round(Date.now() / 1000) + 86_400, "new-refresh"));
    const url = await listenOnLoopback(createServer(endpoint.handleRequest));
    const config = readHome(repo, SETTINGS_FILES.codex).replace("wire_api", "requires_openai_auth = true\nwire_api");
    writeHomeFile(repo, SETTINGS_FILES.codex, `chatgpt_base_url = "${url}"\n${config}`);
    writeHomeFile(repo, LOGIN_FILES.codex, {
      tokens: createTokens(1, "old-refresh"),
      last_refresh: "2020-01-01T00:00:00Z",
    });
    // The proxy keeps any other request of a ChatGPT login on loopback.
    Object.assign(repo.env, { CODEX_REFRESH_TOKEN_URL_OVERRIDE: `${url}/token`, HTTPS_PROXY: url });
    await expectRefresh("codex", repo, endpoint);
  });

  test("Claude Code", async () => {
    const { repo } = await createAgentProject("claude", script);
    const scopes = ["user:inference", "user:profile"];
    const tokens = { access_token: "new", refresh_token: "new-refresh", expires_in: 86_400, scope: scopes.join(" ") };
    const endpoint = createTokenEndpoint(tokens);
    // The token URL is fixed, so a proxy answers every HTTPS request itself and forwards none.
    requireProgram("openssl");
    runProgram(
      repo,
      "openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -subj /CN=test -keyout key.pem -out cert.pem -addext subjectAltName=DNS:platform.claude.com,DNS:api.anthropic.com",
      repo.dir,
    );
    const tlsOptions = { key: repo.read("../key.pem"), cert: repo.read("../cert.pem") };
    const tlsServer = createHttpsServer(tlsOptions, endpoint.handleRequest);
    const proxy = createServer().on("connect", (_request, socket) => {
      socket.write("HTTP/1.1 200 OK\r\n\r\n");
      tlsServer.emit("connection", socket);
    });
    Object.assign(repo.env, {
      ANTHROPIC_API_KEY: undefined,
      HTTPS_PROXY: await listenOnLoopback(proxy),
      NO_PROXY: "127.0.0.1",
      NODE_EXTRA_CA_CERTS: join(repo.dir, "cert.pem"),
    });
    const claudeAiOauth = { accessToken: "old", refreshToken: "old-refresh", expiresAt: 1, scopes };
    writeHomeFile(repo, LOGIN_FILES.claude, { claudeAiOauth });
    writeHomeFile(repo, ".claude.json", { hasCompletedOnboarding: true });
    await expectRefresh("claude", repo, endpoint);
  });
});

describe("a command agent, setup and verify in the sandbox", () => {
  /** Two tasks in sequence. Task N runs `getWork(N)`, after which verify must print `value=N`. */
  const createTaskPair = (getWork) => [
    createTaskFiles("T-1", { work: `${getWork(1)} && finish` }),
    createTaskFiles("T-2", { work: `${getWork(2)} && finish`, needs: ["T-1"] }),
  ];

  /** Runs the pair of tasks, and returns the second one's verify log. */
  async function runTaskPair(repo, expectedPaths) {
    const batch = await repo.run("all");
    const logs = [];
    for (const id of ["T-1", "T-2"]) logs.push((await repo.orch("logs", id, "--verify")).all);
    expect(batch.getTaskStates(), `${batch.all}\n${logs}`).toEqual({ "T-1": "done", "T-2": "done" });
    expect(logs).toEqual([expect.stringContaining("value=1"), expect.stringContaining("value=2")]);
    expect(listDenials(batch)).toEqual([]);
    const changedPaths = repo.git("diff", "--name-only", "main", batch.branch, "--", ":!taskplane-tasks");
    expect(changedPaths.split("\n")).toEqual(expectedPaths);
    return logs[1];
  }

  test("pnpm installs once for two verifications, and keeps its store out of the worktree", async () => {
    const manifest = { scripts: { test: "node index.js" }, dependencies: { answer: "file:answer.tgz" } };
    const repo = createTestRepository({
      tasks: createTaskPair(
        (value) =>
          `echo 'console.log("value=" + (require("answer") - 42 + ${value}))' > index.js && pnpm test && test ! -e .pnpm-store`,
      ),
      files: { "package.json": JSON.stringify(manifest), "index.js": "", ".gitignore": "node_modules\n" },
      config: { setup: "pnpm install --frozen-lockfile" },
      verify: "pnpm test && test ! -e .pnpm-store",
      env: { pnpm_config_offline: "true", pnpm_config_update_notifier: "false" },
    });
    requireProgram("pnpm", repo);
    fs.copyFileSync(createTarball(repo), join(repo.root, "answer.tgz"));
    runProgram(repo, "pnpm install --lockfile-only");
    repo.commit();
    expect(await runTaskPair(repo, ["index.js"])).not.toMatch(/pnpm install|Packages: \+/);
  });

  test("uv installs once for two verifications, and imports the new sources", async () => {
    const pyproject = `[project]\nname = "app"\nversion = "1.0.0"\nrequires-python = ">=3.9"
[build-system]\nrequires = ["uv_build"]\nbuild-backend = "uv_build"\n`;
    const verify = `uv run python -c 'import app; print(f"value={app.VALUE}")'`;
    const repo = createTestRepository({
      tasks: createTaskPair((value) => `echo 'VALUE = ${value}' > src/app/__init__.py && ${verify}`),
      files: { "pyproject.toml": pyproject, "src/app/__init__.py": "VALUE = 0\n", ".gitignore": "__pycache__\n" },
      config: { setup: "uv sync --locked" },
      verify,
      env: { UV_OFFLINE: "1" },
    });
    requireProgram("uv", repo);
    runProgram(repo, "uv lock");
    repo.commit();
    expect(await runTaskPair(repo, ["src/app/__init__.py"])).not.toMatch(/Creating virtual environment/);
  });

  test("cargo compiles a dependency once for two verifications, and the new sources each time", async () => {
    const formatManifest = (name) => `[package]\nname = "${name}"\nversion = "1.0.0"\nedition = "2021"\n`;
    const formatMain = (value) => `fn main() { println!("value={}", answer::ZERO + ${value}); }`;
    const repo = createTestRepository({
      tasks: createTaskPair((value) => `echo '${formatMain(value)}' > src/main.rs && cargo check`),
      files: {
        "Cargo.toml": `${formatManifest("app")}[dependencies]\nanswer = { path = "answer" }\n`,
        "src/main.rs": formatMain(0),
        "answer/Cargo.toml": formatManifest("answer"),
        "answer/src/lib.rs": "pub const ZERO: u8 = 0;\n",
        ".gitignore": "target\n",
      },
      verify: "cargo run",
      env: { CARGO_NET_OFFLINE: "true", RUSTUP_HOME: process.env.RUSTUP_HOME ?? join(homedir(), ".rustup") },
    });
    for (const name of ["cargo", "rustc"]) requireProgram(name, repo);
    runProgram(repo, "cargo generate-lockfile");
    repo.commit();
    expect((await runTaskPair(repo, ["src/main.rs"])).match(/Compiling \w+/g)).toEqual(["Compiling app"]);
  });

  test("headless Chromium runs a page's script", async () => {
    const render = [
      "chromium --headless --disable-gpu --disable-quic --no-first-run --disable-background-networking",
      "--disable-component-update --disable-sync --host-resolver-rules='MAP * ~NOTFOUND'",
      process.getuid() === 0 ? "--no-sandbox" : "",
      '--dump-dom "file://$PWD/page.html" | grep -o value=42',
    ].join(" ");
    const repo = createTestRepository({
      tasks: [createTaskFiles("T-1", { work: `${render} > out.txt && finish` })],
      files: { "page.html": '<body><script>document.write("value=" + 6 * 7)</script>' },
      verify: render,
    });
    requireProgram("chromium", repo);
    const batch = await repo.run("all");
    expect(batch.getTaskStates(), batch.all).toEqual({ "T-1": "done" });
    expect([batch.show("out.txt"), listDenials(batch)]).toEqual(["value=42", []]);
  });

  test("a SIGTERM handler finishes on abort --hard", async () => {
    const work = "trap 'sleep 0.4; mark cleaned; exit' TERM; mark started; sleep 600 & wait";
    const repo = createTestRepository({ tasks: [createTaskFiles("T-1", { work })] });
    const running = repo.orch("run", "all");
    await repo.waitForMarker("started");
    expect((await repo.runCommand("abort", "--hard")).state).toBe("aborted");
    await running;
    expect(repo.hasMarker("cleaned")).toBe(true);
  });
});
