import { execFile } from "node:child_process";

/** Where a git command runs. */
export interface GitContext {
  root: string;
  env: NodeJS.ProcessEnv;
}

export interface GitOptions {
  input?: string | Uint8Array;
  env?: NodeJS.ProcessEnv;
  /** Milliseconds. */
  timeout?: number;
}

export interface GitResult<Output = string> {
  exitCode: number;
  stdout: Output;
  stderr: string;
}

export class GitError extends Error {}

/** What `git rev-parse --local-env-vars` lists, except the configuration variables that a user may set deliberately. */
const REPOSITORY_VARIABLES = [
  "GIT_ALTERNATE_OBJECT_DIRECTORIES",
  "GIT_CONFIG",
  "GIT_OBJECT_DIRECTORY",
  "GIT_DIR",
  "GIT_WORK_TREE",
  "GIT_IMPLICIT_WORK_TREE",
  "GIT_GRAFT_FILE",
  "GIT_INDEX_FILE",
  "GIT_NO_REPLACE_OBJECTS",
  "GIT_REPLACE_REF_BASE",
  "GIT_PREFIX",
  "GIT_INTERNAL_SUPER_PREFIX",
  "GIT_SHALLOW_FILE",
  "GIT_COMMON_DIR",
];

/** An environment in which git finds its repository from the working directory, and never prompts for input. */
export function createNonInteractiveEnv(env: NodeJS.ProcessEnv): NodeJS.ProcessEnv {
  return {
    ...Object.fromEntries(Object.entries(env).filter(([name]) => !REPOSITORY_VARIABLES.includes(name))),
    GIT_EDITOR: "true",
    GIT_SEQUENCE_EDITOR: "true",
    GIT_MERGE_AUTOEDIT: "no",
    GIT_PAGER: "cat",
    GIT_TERMINAL_PROMPT: "0",
    GCM_INTERACTIVE: "never",
  };
}

/**
 * Runs git without checking its exit code. A task makes dozens of sequential calls: each costs 1.0 ms of CPU time with
 * execFile, 1.6 ms with simple-git (plus a 50 ms delay if git prints nothing) and 2.8 ms with execa.
 */
function spawnGit(context: GitContext, args: readonly string[], options: GitOptions): Promise<GitResult<Buffer>> {
  // Without optional locks, a read never rewrites the user's index.
  const env = { ...context.env, LC_ALL: "C", GIT_OPTIONAL_LOCKS: "0", ...options.env };
  const execOptions = { cwd: context.root, env, timeout: options.timeout, maxBuffer: 500_000_000, windowsHide: true };
  return new Promise((resolve, reject) => {
    const child = execFile("git", args, { ...execOptions, encoding: "buffer" }, (error, stdout, stderr) => {
      const exitCode = error ? error.code : 0;
      if (typeof exitCode === "number") return resolve({ exitCode, stdout, stderr: stderr.toString() });
      const reason = error?.killed
        ? "it timed out"
        : error?.signal
          ? `it was ended by ${error.signal}`
          : error?.message;
      reject(new GitError(`git ${getSubcommand(args)} did not finish: ${reason}`));
    });
    // Git may exit before it has read its input, and then reports the cause on stderr.
    child.stdin?.on("error", () => {}).end(options.input);
  });
}

export async function tryRunGit(
  context: GitContext,
  args: readonly string[],
  options: GitOptions = {},
): Promise<GitResult> {
  const result = await spawnGit(context, args, options);
  return { ...result, stdout: result.stdout.toString() };
}

/** The undecoded stdout of a git command that must succeed. */
export async function readGitBytes(
  context: GitContext,
  args: readonly string[],
  options: GitOptions = {},
): Promise<Buffer> {
  const result = await spawnGit(context, args, options);
  if (result.exitCode !== 0) throw createGitError(args, { ...result, stdout: "" });
  return result.stdout;
}

/** The output of a git command that must succeed, without the trailing newline. */
export async function runGit(context: GitContext, args: readonly string[], options?: GitOptions): Promise<string> {
  const result = await tryRunGit(context, args, options);
  if (result.exitCode !== 0) throw createGitError(args, result);
  return result.stdout.replace(/\n$/, "");
}

export const createGitError = (args: readonly string[], { stderr, stdout }: GitResult): GitError =>
  new GitError(`git ${getSubcommand(args)} failed: ${stderr.trim() || stdout.trim()}`);

const getSubcommand = (args: readonly string[]): string | undefined =>
  args.find((arg) => /^[a-z-]+$/.test(arg) && arg[0] !== "-");

/** The fields of `-z` output. */
export const splitNulFields = (output: string): string[] => output.split("\0").filter(Boolean);

/** A pathspec for exactly this file or directory. */
export const toLiteralPathspec = (path: string): string => `:(literal)${path}`;
