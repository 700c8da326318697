import { existsSync } from "node:fs";
import { join } from "node:path";
import { openRepo, type Repo } from "../git/repo.js";
import { type GitContext, runGit, splitNulFields, tryRunGit } from "../git/run.js";
import { type GitSettings, readGitSettings } from "../git/settings.js";

/** The user's repository, or one of its submodules, as private repositories are made from it. */
export interface SourceRepository {
  /** With a commit identity in `env`, if the user has configured none. */
  repo: Repo;
  settings: GitSettings;
  /** Branches, tags and remote-tracking branches, in the format of `packed-refs`. */
  packedRefs: string;
  /** The submodules that the checkout has initialised. */
  submodules: (Submodule & { source: SourceRepository })[];
  /** The names of all that it declares. */
  submoduleNames: string[];
}

export interface Submodule {
  name: string;
  path: string;
}

export async function openSourceRepository(repo: Repo): Promise<SourceRepository> {
  const format = "--format=%(objectname) %(refname)";
  const [settings, refs, declared] = await Promise.all([
    readGitSettings(repo),
    runGit(repo, ["for-each-ref", format, "refs/heads", "refs/remotes", "refs/tags"]),
    listSubmodules(repo),
  ]);
  const submodules = declared
    .filter(({ path }) => existsSync(join(repo.root, path, ".git")))
    .map(async (submodule) => ({
      ...submodule,
      source: await openSourceRepository(await openRepo(join(repo.root, submodule.path), repo.env)),
    }));
  return {
    repo: { ...repo, env: { ...repo.env, ...settings.identity } },
    settings,
    packedRefs: refs && `${refs}\n`,
    submodules: await Promise.all(submodules),
    submoduleNames: declared.map(({ name }) => name),
  };
}

/** The submodules that `.gitmodules` declares in `context.root`. */
export async function listSubmodules(context: GitContext): Promise<Submodule[]> {
  if (!existsSync(join(context.root, ".gitmodules"))) return [];
  const args = ["config", "-z", "--file", ".gitmodules", "--get-regexp", "^submodule\\..*\\.path$"];
  return splitNulFields((await tryRunGit(context, args)).stdout).flatMap((entry) => {
    const [, name, path] = /^submodule\.(.+)\.path\n(.+)$/s.exec(entry) ?? [];
    return name && path && !`/${name}/${path}/`.includes("/../") ? { name, path } : [];
  });
}

/** `source` and its submodules at every depth. */
export const listRepositories = (source: SourceRepository): SourceRepository[] => [
  source,
  ...source.submodules.flatMap((submodule) => listRepositories(submodule.source)),
];
