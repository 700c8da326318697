// The real pi, in RPC mode, with an extension loaded.
import { spawn } from "node:child_process";
import fs from "node:fs";
import { join } from "node:path";
import { createInterface } from "node:readline";
import { NODE, PACKAGE, writeFiles } from "./scratch-environment.js";

export const ORCHARD_EXTENSION = join(PACKAGE, "extensions/orch.ts");

const PI = fs.realpathSync(join(PACKAGE, "node_modules/.bin/pi"));

/** Puts pi on the PATH of `scratch`. Its only model is the one at `url`. */
export function installPi(scratch, url) {
  const bench = { baseUrl: `${url}/v1`, api: "openai-completions", apiKey: "unused", models: [{ id: "scripted" }] };
  writeFiles(join(scratch.home, ".pi/agent"), {
    "models.json": JSON.stringify({ providers: { bench } }),
    "settings.json": JSON.stringify({ defaultProvider: "bench", defaultModel: "scripted" }),
  });
  fs.symlinkSync(PI, join(scratch.bin, "pi"));
  scratch.env.PI_OFFLINE = "1";
}

/** Resolves once pi answers. `type(line)` resolves to pi's notifications when it has handled the line. */
export async function startPi(scratch, extension) {
  const child = spawn(NODE, [PI, "--mode", "rpc", "-e", extension], { cwd: scratch.root, env: scratch.env });
  const log = fs.createWriteStream(join(scratch.dir, "pi.log"));
  for (const output of [child.stdout, child.stderr]) output.pipe(log, { end: false });
  let pending;
  child.on("close", () => pending?.reject(new Error("pi exited. Its output is in pi.log.")));
  createInterface(child.stdout).on("line", (line) => {
    const message = line.startsWith("{") && line.endsWith("}") ? JSON.parse(line) : {};
    if (message.method === "notify") pending?.notices.push(message);
    if (message.type === "response") pending?.resolve(pending.notices);
  });
  const sendRequest = (request) =>
    new Promise((resolve, reject) => {
      pending = { resolve, reject, notices: [] };
      child.stdin.write(`${JSON.stringify(request)}\n`);
    });
  await sendRequest({ type: "get_state" });
  return { pid: child.pid, type: (message) => sendRequest({ type: "prompt", message }) };
}
