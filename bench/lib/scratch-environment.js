// A scratch directory with its own HOME and a clean environment, and the processes that run in it. Linux only.
import { execFileSync } from "node:child_process";
import fs from "node:fs";
import { tmpdir } from "node:os";
import { dirname, join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { fileURLToPath } from "node:url";

export const PACKAGE = fileURLToPath(new URL("../..", import.meta.url));
export const ORCH = join(PACKAGE, "bin/orch.js");
export const NODE = process.execPath;

const openEnvironments = new Set();
for (const signal of ["SIGINT", "SIGTERM"]) {
  process.once(signal, () =>
    Promise.all([...openEnvironments].map((scratch) => scratch.close())).then(() => process.exit(130)),
  );
}

/** Returns "" if `path` cannot be read: a /proc entry or a ref can disappear at any time. */
export function readFileOrEmpty(path) {
  try {
    return fs.readFileSync(path, "utf8");
  } catch {
    return "";
  }
}

export function writeFiles(root, files) {
  for (const [path, text] of Object.entries(files)) {
    fs.mkdirSync(dirname(join(root, path)), { recursive: true });
    fs.writeFileSync(join(root, path), text);
  }
}

/** Runs `callback` in a scratch environment, then kills its processes. Its files are kept only if `callback` throws. */
export async function withScratchEnvironment(callback) {
  const scratch = createScratchEnvironment();
  try {
    const result = await callback(scratch);
    await scratch.close();
    return result;
  } catch (error) {
    await scratch.stop();
    throw new Error(`${error.message}\nIts files are kept in ${scratch.dir}`, { cause: error });
  } finally {
    openEnvironments.delete(scratch);
  }
}

function createScratchEnvironment() {
  const dir = fs.realpathSync(fs.mkdtempSync(join(tmpdir(), "orch-bench-")));
  const [home, bin, tmp, root] = ["home", "bin", "tmp", "repo"].map((name) => join(dir, name));
  for (const path of [home, bin, tmp, root]) fs.mkdirSync(path);
  const env = {
    PATH: [bin, dirname(NODE), "/usr/local/bin", "/usr/bin", "/bin"].join(":"),
    HOME: home,
    TMPDIR: tmp,
    LANG: "C.UTF-8",
    GIT_CONFIG_NOSYSTEM: "1",
    GIT_DEFAULT_REF_FORMAT: "files",
    BENCH_SCRATCH_DIR: dir,
  };
  const hasMarker = (pid) =>
    /^\d+$/.test(pid) && readFileOrEmpty(`/proc/${pid}/environ`).includes(`BENCH_SCRATCH_DIR=${dir}\0`);
  const git = (...args) => execFileSync("git", args, { cwd: root, env, encoding: "utf8", maxBuffer: 1e9 });
  const scratch = {
    ...{ dir, home, bin, root, env, git },
    /** Detached ones too: they all inherit the marker. */
    listProcesses: () => fs.readdirSync("/proc").filter(hasMarker),
    /** Makes the repository, packed like a clone. A repack in the background would hit some runs and not others. */
    commit(files) {
      writeFiles(root, files);
      if (!fs.existsSync(join(root, ".git"))) git("init", "-q", "-b", "main");
      const config = { "user.name": "Bench", "user.email": "bench@example.invalid", "gc.auto": "0" };
      for (const setting of Object.entries(config)) git("config", ...setting);
      git("add", "-A");
      git("commit", "-q", "-m", "Start");
      git("repack", "-adq");
    },
    async stop() {
      for (; scratch.listProcesses().length > 0; await sleep(30)) scratch.listProcesses().forEach(killProcess);
    },
    async close() {
      await scratch.stop();
      fs.rmSync(dir, { recursive: true, force: true, maxRetries: 3 });
    },
  };
  openEnvironments.add(scratch);
  return scratch;
}

function killProcess(pid) {
  try {
    process.kill(Number(pid), "SIGKILL");
  } catch (error) {
    if (error.code !== "ESRCH") throw error;
  }
}
