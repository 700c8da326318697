import { mkdirSync, symlinkSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { getHomeDirectory } from "../../support/paths.js";
import { getSessionAccess } from "../access.js";
import type { AgentConfig, SessionSetup } from "../agent.js";
import { formatFlag } from "../jsonl.js";
import { getStateDirectory } from "../state-paths.js";
import { listProviderFlags } from "./providers.js";

/** Disables Orchard's and Taskplane's extensions and skills, and the contents of the lane's `.pi` directory. */
const ISOLATION_FLAGS = ["--no-extensions", "--no-skills", "--no-prompt-templates", "--no-themes", "--no-approve"];

export function buildPiCommand(choice: AgentConfig, setup: SessionSetup): string[] {
  const { edit, shell } = getSessionAccess(choice, setup);
  const tools = edit ? "read,bash,edit,write" : `read,grep,find,ls${shell ? ",bash" : ""}`;
  return [
    ...(choice.program ?? ["pi"]),
    ...["--mode", "rpc", "--no-session", "--tools", tools, ...ISOLATION_FLAGS],
    // --offline skips startup requests, but also the download of ripgrep and fd, which grep and find need.
    ...(edit ? ["--offline"] : []),
    ...listProviderFlags(getStateDirectory("pi", setup.env), getHomeDirectory(setup.env), choice.model),
    ...formatFlag("--model", choice.model),
    ...formatFlag("--thinking", choice.thinking),
    ...formatFlag("--append-system-prompt", setup.instructions),
  ];
}

/**
 * pi keeps its compiled code in the temp directory, and each lane has a new one. A symlink shares the warm cache.
 * NODE_COMPILE_CACHE would too, but the project's own tests would inherit it, and it makes their coverage imprecise.
 */
export function shareCompileCache({ TMPDIR }: NodeJS.ProcessEnv): void {
  if (!TMPDIR) return;
  try {
    const sharedDirectory = join(tmpdir(), "node-compile-cache");
    mkdirSync(sharedDirectory, { recursive: true });
    symlinkSync(sharedDirectory, join(TMPDIR, "node-compile-cache"));
  } catch {
    // The symlink already exists, or pi starts with a cold cache.
  }
}
