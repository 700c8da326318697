import { devNull } from "node:os";
import { join } from "node:path";
import type { SourceRepository } from "./source-repository.js";

const quoteForShell = (text: string): string => `'${text.replaceAll("'", "'\\''")}'`;

/**
 * The environment in which the engine runs git on the files in `root`. The git directory is `metadataDirectory`, whose
 * `commondir` file names the user's repository, so config and objects are the user's and only the index is separate.
 */
export function createEngineEnv(source: SourceRepository, root: string, metadataDirectory: string): NodeJS.ProcessEnv {
  const { env } = source.repo;
  const settings = Object.entries({
    "core.hooksPath": devNull,
    "core.excludesFile": join(metadataDirectory, "exclude"),
    "core.sparseCheckout": "false",
    "core.splitIndex": "false",
    "core.fsmonitor": "false",
    "core.untrackedCache": "false",
    "core.ignoreStat": "false",
    "core.safecrlf": "false",
    "core.longpaths": "true",
    "submodule.recurse": "false",
    "checkout.workers": "0",
    ...redirectFilters(source),
  }).map(([key, value]) => quoteForShell(`${key}=${value}`));
  return {
    ...env,
    GIT_DIR: metadataDirectory,
    GIT_WORK_TREE: root,
    GIT_CONFIG_PARAMETERS: [env.GIT_CONFIG_PARAMETERS, ...settings].filter(Boolean).join(" "),
  };
}

/**
 * Filters run in the user's checkout, where a script that one names is the user's version and git-crypt finds its key.
 * Git LFS stays in the worktree, because it reads the size of the file that it is given.
 */
function redirectFilters({ repo, settings }: SourceRepository): Record<string, string> {
  const prefix = `cd ${quoteForShell(repo.root).replaceAll("%", "%%")} || exit; unset GIT_DIR GIT_WORK_TREE GIT_INDEX_FILE; `;
  return Object.fromEntries(
    [...settings.config]
      .filter(([key, command]) => /^filter\.(?!lfs\.).+\.(?:clean|smudge|process)$/.test(key) && command !== "")
      .map(([key, command]) => [key, prefix + command]),
  );
}
