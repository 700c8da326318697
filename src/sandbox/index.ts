import { findProgram } from "../process/find-program.js";
import { runProgram } from "../process/run.js";
import { toSingleLine } from "../support/text.js";
import type { SandboxBackend } from "./backend.js";
import { createLinuxBackend } from "./linux.js";

/** This machine's sandbox, or the cause and remedy if it cannot start. */
export type SandboxStatus = { backend: SandboxBackend; error?: undefined } | { backend?: undefined; error: string };

const PROBE_TIMEOUT_MS = 20_000;
const OPT_OUT =
  'To run agents with no sandbox, pass --sandbox danger-full-access, or set "sandbox" to that in orch.config.json.';

/** Starts one empty command in the sandbox. */
export async function probeSandbox(env: NodeJS.ProcessEnv): Promise<SandboxStatus> {
  const backend = await loadBackend(env);
  if (!backend) return { error: `Orchard has no sandbox for ${process.platform}. On Windows, use WSL 2.\n${OPT_OUT}` };
  let output = "";
  const { exitCode, ended } = await runProgram({
    command: "true",
    cwd: "/",
    env,
    timeout: PROBE_TIMEOUT_MS,
    wrapper: backend.createWrapper(() => ({ rules: [], emptyFile: "" })),
    onOutput(text) {
      output += text;
    },
  });
  if (exitCode === 0) return { backend };
  const isBubblewrapMissing = process.platform === "linux" && !findProgram("bwrap", env);
  const cause = isBubblewrapMissing ? "bubblewrap (bwrap) is not installed" : toSingleLine(output) || ended;
  return { error: `The sandbox cannot start: ${cause.replace(/\.$/, "")}.\n${backend.getRemedy()}\n${OPT_OUT}` };
}

async function loadBackend(env: NodeJS.ProcessEnv): Promise<SandboxBackend | undefined> {
  if (process.platform === "linux") return createLinuxBackend(findProgram("bwrap", env));
  return process.platform === "darwin" ? (await import("./macos.js")).macosBackend : undefined;
}
