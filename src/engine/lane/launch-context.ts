import { existsSync, mkdirSync } from "node:fs";
import { join, relative } from "node:path";
import { getSessionAccess } from "../../agents/access.js";
import type { AgentConfig, SessionSetup } from "../../agents/agent.js";
import { filterAgentEnvironment, listProviderPaths } from "../../agents/credentials.js";
import { prepareStatePaths } from "../../agents/state-paths.js";
import type { CommandWrapper } from "../../process/start.js";
import { resolveSymlinks } from "../../support/files.js";
import { containsPath, expandPath } from "../../support/paths.js";
import { removeServiceTokens } from "../../support/secrets.js";
import { createLanesDirectory, getMainChannel } from "../../worktrees/location.js";
import { createPackageCaches, PRIVATE_INSTALL_ENV } from "../../worktrees/package-caches.js";
import type { SandboxRequest } from "../../worktrees/project-sandbox.js";
import { createRules, type SandboxPaths } from "../../worktrees/sandbox-rules.js";
import type { Worktree } from "../../worktrees/worktree.js";
import { createHostFailure, TaskStopError } from "../errors.js";
import type { HostContext } from "./host-context.js";

/** Where and how a process starts. `cwd` is the path that the process sees. */
export interface LaunchContext {
  cwd: string;
  env: NodeJS.ProcessEnv;
  wrapper?: CommandWrapper;
}

export interface LaunchRequest {
  /** The host directory to work in. */
  root: string;
  worktree?: Worktree;
  /** For an agent. Setup, hooks, verify and shell tasks have none. */
  agent?: { choice: AgentConfig } & Pick<SessionSetup, "role" | "runsCommands">;
  isSandboxed: boolean;
  /** Whether the sandbox shows `root` at the checkout's path. */
  isMounted: boolean;
  tempDirectory: string;
  /** Verify has caches of its own, so that no agent can plant a package in them. */
  cache: "agents" | "verify";
}

/** Setup commands that make a virtual environment of their own. */
const CREATES_VIRTUAL_ENV = /(?<![\w.])(?:uv|poetry|pdm|pipenv|hatch|venv|virtualenv|pixi|conda|mamba)\s/;

export function resolveSandboxPaths({ repo, settings }: HostContext): SandboxPaths {
  const resolvePaths = (paths: string[]): string[] =>
    paths.map((path) => resolveSymlinks(expandPath(path, repo.root, repo.env)));
  return { read: resolvePaths(settings.sandboxPaths.read), write: resolvePaths(settings.sandboxPaths.write) };
}

/** The paths inside the checkout that stay visible in the sandbox: an active Python environment, and `sandboxPaths`. */
export function listSharedPaths(host: HostContext): SandboxRequest["sharedPaths"] {
  const { repo, settings } = host;
  const { read, write } = resolveSandboxPaths(host);
  const hasOwnEnvironment = CREATES_VIRTUAL_ENV.test(`${settings.setup} ${settings.verify} `);
  const environments = hasOwnEnvironment
    ? []
    : [repo.env.VIRTUAL_ENV, repo.env.CONDA_PREFIX].flatMap((path) => path || []);
  const select = (access: "read" | "write", paths: string[]): SandboxRequest["sharedPaths"] =>
    paths
      .filter((path) => path !== repo.root && containsPath(repo.root, path) && existsSync(path))
      .map((path) => ({ path: relative(repo.root, path), access }));
  return [...select("read", [...environments.map(resolveSymlinks), ...read]), ...select("write", write)];
}

/** Throws a `TaskStopError` if the request needs the sandbox and it cannot start. */
export function createLaunchContext(host: HostContext, request: LaunchRequest): LaunchContext {
  const { repo, settings, sandbox } = host;
  const { root, agent, tempDirectory } = request;
  const passedEnv = Object.fromEntries(settings.passEnv.map((name) => [name, repo.env[name]]));
  mkdirSync(tempDirectory, { recursive: true });
  const env = {
    // CI keeps test runners out of watch mode.
    ...(agent
      ? filterAgentEnvironment(agent.choice, repo.env, settings.passEnv)
      : { CI: "true", ...removeServiceTokens(repo.env), ...passedEnv }),
    ...PRIVATE_INSTALL_ENV,
    ...{ TMPDIR: tempDirectory, TMP: tempDirectory, TEMP: tempDirectory, ORCH_REPOSITORY: repo.commonDir },
  };
  if (!request.isSandboxed) return { cwd: root, env: { ...env, PWD: root } };
  if (!sandbox) throw new TaskStopError(createHostFailure(host.sandboxError ?? ""));

  const isWritable = !agent || canWrite(agent);
  const cacheDirectory = isWritable
    ? join(createLanesDirectory(getMainChannel(repo)), "cache", request.cache)
    : tempDirectory;
  const state = prepareStatePaths(agent?.choice, repo.env);
  const { read, write } = resolveSandboxPaths(host);
  // Only a path that exists can be mounted.
  for (const path of write.filter((entry) => !existsSync(entry) && !entry.endsWith(".sock")))
    mkdirSync(path, { recursive: true });
  const cwd = request.isMounted ? repo.root : root;
  const wrapper = sandbox.createWrapper({
    ...request,
    isAgent: agent !== undefined,
    isWritable,
    sharedPaths: listSharedPaths(host),
    rules: [
      ...createRules("hidden", state.hidden),
      ...createRules("write", [tempDirectory, cacheDirectory, ...state.writable]),
      ...createRules("read", [...state.readOnly, ...(agent ? listProviderPaths(agent.choice, repo.env) : []), ...read]),
      ...createRules("write", write),
    ],
  });
  const sandboxEnv = {
    ...createPackageCaches(cacheDirectory, repo.env, repo.root),
    PWD: cwd,
    SSH_AUTH_SOCK: undefined,
    TMUX: undefined,
    TMUX_TMPDIR: tempDirectory,
    // Chromium exits at start if it cannot create its crash database.
    CHROME_CONFIG_HOME: tempDirectory,
  };
  return { cwd, env: { ...env, ...sandboxEnv }, wrapper };
}

/** A command that reviews may run tests in its snapshot, which is discarded. */
function canWrite({ choice, ...setup }: NonNullable<LaunchRequest["agent"]>): boolean {
  if (choice.sandbox === "read-only") return false;
  return (
    getSessionAccess(choice, setup).sandbox !== "read-only" ||
    (setup.role === "reviewer" && typeof choice.agent !== "string")
  );
}
