import { execFileSync } from "node:child_process";
import fs from "node:fs";
import { tmpdir } from "node:os";
import { dirname, join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { fileURLToPath } from "node:url";
import { execa } from "execa";
import { onTestFinished } from "vitest";

export const PACKAGE_ROOT = fileURLToPath(new URL("../..", import.meta.url));
export const CLI_PATH = join(PACKAGE_ROOT, "bin/orch.js");
export const NODE_EXECUTABLE = process.execPath;

/** Running processes that inherited the environment of the test directory `dir`. Linux only; elsewhere the list is empty. */
function listProcessesIn(dir, variable = "") {
  const hasMarker = (pid) => {
    try {
      const environ = fs.readFileSync(`/proc/${pid}/environ`);
      return environ.includes(`TEST_ROOT=${dir}\0`) && environ.includes(variable);
    } catch {
      return false;
    }
  };
  return (fs.existsSync("/proc") ? fs.readdirSync("/proc") : []).map(Number).filter((pid) => pid && hasMarker(pid));
}

/** A temporary directory with its own HOME and a clean environment. When the test ends, its processes are killed and it is removed. */
export function createTestEnvironment(extraEnv = {}) {
  const dir = fs.realpathSync(fs.mkdtempSync(join(tmpdir(), "orch-test-")));
  const [home, bin, tmp] = ["home", "bin", "tmp"].map((name) => join(dir, name));
  for (const path of [home, bin, tmp]) fs.mkdirSync(path);
  fs.symlinkSync(NODE_EXECUTABLE, join(bin, "node"));
  const PATH = [bin, dirname(NODE_EXECUTABLE), "/usr/local/bin", "/usr/bin", "/bin"].join(":");
  const env = {
    PATH,
    HOME: home,
    TMPDIR: tmp,
    LANG: "C.UTF-8",
    GIT_CONFIG_NOSYSTEM: "1",
    NODE_COMPILE_CACHE: join(tmpdir(), "node-compile-cache"),
    TEST_ROOT: dir,
    ...extraEnv,
  };
  const processes = (variable) => listProcessesIn(dir, variable);
  onTestFinished(async () => {
    for (; processes().length > 0; await sleep(20)) {
      for (const pid of processes()) await execa("kill", ["-9", String(pid)], { reject: false });
    }
    fs.rmSync(dir, { recursive: true, force: true, maxRetries: 3 });
  });
  return { dir, home, bin, env, processes };
}

/** A git repository on `main` in its own test environment, with `files` in one commit. */
export function createScratchRepository(files = {}, { name = "repo", env: extraEnv, commit = true } = {}) {
  const environment = createTestEnvironment(extraEnv);
  const root = join(environment.dir, name);
  const repo = {
    ...environment,
    root,
    git: (...args) =>
      execFileSync("git", args, { cwd: root, env: environment.env, encoding: "utf8", stdio: "pipe" }).trimEnd(),
    read: (path) => fs.readFileSync(join(root, path), "utf8"),
    has: (path) => fs.existsSync(join(root, path)),
    write(contents) {
      for (const [path, text] of Object.entries(contents)) {
        fs.mkdirSync(dirname(join(root, path)), { recursive: true });
        fs.writeFileSync(join(root, path), text, { mode: String(text).startsWith("#!") ? 0o755 : 0o644 });
      }
    },
    commit(contents = {}, message = "Change") {
      repo.write(contents);
      repo.git("add", "-A");
      repo.git("commit", "-q", "--allow-empty", "-m", message);
    },
    /** Runs the real CLI, with execa's options. It resolves to { exitCode, stdout, stderr, all } and never rejects. */
    spawn: (args, options) =>
      execa(NODE_EXECUTABLE, [CLI_PATH, ...args], {
        cwd: root,
        env: environment.env,
        extendEnv: false,
        reject: false,
        all: true,
        ...options,
      }),
    orch: (...args) => repo.spawn(args),
    json: async (...args) => JSON.parse((await repo.orch(...args, "--json")).stdout),
  };
  fs.mkdirSync(root);
  repo.git("init", "-q", "-b", "main");
  repo.git("config", "user.name", "Test");
  repo.git("config", "user.email", "test@example.invalid");
  if (commit) repo.commit(files, "Start");
  else repo.write(files);
  return repo;
}

/** Resolves to the first truthy result of `check`. */
export async function waitUntil(check, seconds = 90) {
  for (const deadline = Date.now() + seconds * 1000; Date.now() < deadline; await sleep(30)) {
    const result = await check();
    if (result) return result;
  }
  throw new Error(`Condition still false after ${seconds} s: ${check}`);
}
