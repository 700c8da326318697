import { execFileSync } from "node:child_process";
import { once } from "node:events";
import fs from "node:fs";
import { createServer } from "node:net";
import { join } from "node:path";
import { execa } from "execa";
import { requireProgram } from "./programs.js";

export async function findFreePort() {
  const server = createServer().listen(0, "127.0.0.1");
  await once(server, "listening");
  const { port } = server.address();
  await new Promise((resolve) => server.close(resolve));
  return port;
}

/** Returns a function that resolves once the process has printed a text. */
function createOutputWaiter(child) {
  let all = "";
  child.all.on("data", (chunk) => {
    all += chunk;
  });
  return async (text) => {
    while (!all.includes(text)) {
      const ended = await Promise.race([child, once(child.all, "data").then(() => undefined)]);
      if (ended && !all.includes(text)) throw new Error(`The process exited before it printed "${text}":\n${all}`);
    }
  };
}

/** A real server on loopback. With `db`, a file, its state persists across restarts. Its CLI sends no telemetry. */
export async function startTemporalServer({ env, db }) {
  const program = requireProgram("temporal");
  const port = await findFreePort();
  const args = ["server", "start-dev", "--headless", "--ip", "127.0.0.1", "--port", `${port}`, "--log-level", "never"];
  let child;
  const server = {
    address: `127.0.0.1:${port}`,
    async start() {
      const options = { env, extendEnv: false, reject: false, all: true };
      child = execa(program, [...args, ...(db ? ["--db-filename", db] : [])], options);
      await createOutputWaiter(child)("Server:");
    },
    async kill() {
      child.kill("SIGKILL");
      await child;
    },
  };
  await server.start();
  return server;
}

/** An `orch worker` with a clone, a home and a temporary directory of its own. It resolves once the worker is up. */
export async function startWorker({ orch: [node, ...script], dir, env: shared, origin, address }, name, ...args) {
  const [root, HOME, TMPDIR] = ["clone", "home", "tmp"].map((part) => join(dir, name, part));
  for (const path of [HOME, TMPDIR]) fs.mkdirSync(path, { recursive: true });
  const env = { ...shared, HOME, TMPDIR, MACHINE: name };
  if (!fs.existsSync(root)) execFileSync("git", ["clone", "-q", origin, root], { env });
  const options = { cwd: root, env, extendEnv: false, reject: false, all: true };
  const child = execa(node, [...script, "worker", "--temporal", address, "--name", name, ...args], options);
  const waitForOutput = createOutputWaiter(child);
  await waitForOutput("Ctrl-C drains it.");
  return {
    child,
    waitForOutput,
    root,
    git: (...words) => execFileSync("git", words, { cwd: root, env, encoding: "utf8" }).trim(),
  };
}
