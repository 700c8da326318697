import { existsSync } from "node:fs";
import { join } from "node:path";
import type { Repo } from "../../git/repo.js";
import type { GitSettings } from "../../git/settings.js";
import { listWorktreeIncludeFiles } from "../../git/status.js";
import { probeSandbox } from "../../sandbox/index.js";
import { createMask, type Mask } from "../../support/secrets.js";
import { ProjectSandbox } from "../../worktrees/project-sandbox.js";
import { openSourceRepository, type SourceRepository } from "../../worktrees/source-repository.js";
import { listKnownSecrets } from "../known-secrets.js";
import type { Settings } from "../settings.js";

/** The state shared by all lanes on one host. */
export interface HostContext {
  repo: Repo;
  source: SourceRepository;
  settings: Settings;
  git: GitSettings;
  /** Ignored files of the checkout that every lane gets a copy of. */
  included: string[];
  /** A private temp directory that lasts as long as the process. */
  scratch: string;
  /** Absent if it cannot start on this machine, and `sandboxError` then gives the cause and remedy. */
  sandbox?: ProjectSandbox;
  sandboxError?: string;
  /** Secret values that no commit may contain. */
  secrets: string[];
  mask: Mask;
}

export async function openHostContext(repo: Repo, settings: Settings, scratch: string): Promise<HostContext> {
  const included = existsSync(join(repo.root, ".worktreeinclude")) ? await listWorktreeIncludeFiles(repo) : [];
  const [source, secrets, { backend, error }] = await Promise.all([
    openSourceRepository(repo),
    listKnownSecrets(repo, included),
    probeSandbox(repo.env),
  ]);
  return {
    repo: source.repo,
    source,
    settings,
    git: source.settings,
    included,
    scratch,
    sandbox: backend && new ProjectSandbox(backend, source, scratch),
    sandboxError: error,
    secrets,
    mask: createMask(secrets),
  };
}
