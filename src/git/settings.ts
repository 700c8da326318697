import { accessSync, constants } from "node:fs";
import { homedir } from "node:os";
import { join, resolve } from "node:path";
import { InputError } from "../support/errors.js";
import { readText } from "../support/files.js";
import type { Repo } from "./repo.js";
import { runGit, splitNulFields, tryRunGit } from "./run.js";

/** The user's git configuration that affects a batch. */
export interface GitSettings {
  sign: boolean;
  /** The effective configuration, with section and variable names in lower case. */
  config: ReadonlyMap<string, string>;
  /** The patterns of the user's global ignore file. */
  ignores: string;
  /** The checkout's pre-commit hook, if it has one. */
  preCommit?: string;
  /** Author and committer variables, if the user has configured no identity. */
  identity: NodeJS.ProcessEnv;
}

export async function readGitSettings(repo: Repo): Promise<GitSettings> {
  const pairs = splitNulFields(await runGit(repo, ["config", "--list", "-z"])).map((entry) => entry.split(/\n(.*)/s));
  const config = new Map(pairs.map(([key = "", value = "true"]) => [key, value]));
  const home = repo.env.HOME ?? homedir();
  const path = (key: string): string | undefined => config.get(key)?.replace(/^~(?=\/)/, home);
  if (config.has("filter.lfs.required") || config.has("filter.lfs.clean")) await assertLfsInstalled(repo);
  const hooksDirectory = resolve(repo.root, path("core.hookspath") ?? join(repo.commonDir, "hooks"));
  const hook = join(hooksDirectory, "pre-commit");
  const ignoreFile = path("core.excludesfile") || join(repo.env.XDG_CONFIG_HOME || join(home, ".config"), "git/ignore");
  return {
    config,
    sign: /^(true|yes|on|1)$/i.test(config.get("commit.gpgsign") ?? ""),
    ignores: readText(resolve(repo.root, ignoreFile)) ?? "",
    preCommit: isExecutable(hook) ? hook : undefined,
    identity: {
      ...(config.has("user.name") ? {} : createIdentityEnv(repo.env, "NAME", "Orchard")),
      ...(config.has("user.email") || repo.env.EMAIL ? {} : createIdentityEnv(repo.env, "EMAIL", "orchard@localhost")),
    },
  };
}

const createIdentityEnv = (env: NodeJS.ProcessEnv, field: string, value: string): NodeJS.ProcessEnv =>
  Object.fromEntries([`GIT_AUTHOR_${field}`, `GIT_COMMITTER_${field}`].map((name) => [name, env[name] ?? value]));

function isExecutable(path: string): boolean {
  try {
    accessSync(path, constants.X_OK);
    return true;
  } catch {
    return false;
  }
}

async function assertLfsInstalled(repo: Repo): Promise<void> {
  if (!/filter=lfs/.test(readText(join(repo.root, ".gitattributes")) ?? "")) return;
  if ((await tryRunGit(repo, ["lfs", "version"])).exitCode === 0) return;
  throw new InputError(
    "This repository keeps files in Git LFS, and git-lfs is not installed. Install it, then run again.",
  );
}
