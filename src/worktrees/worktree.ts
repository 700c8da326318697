import fs from "node:fs";
import { join, relative } from "node:path";
import PQueue from "p-queue";
import type { Checkpoint } from "../git/checkpoint.js";
import { getTreeEntries } from "../git/objects.js";
import { assertRepositoryExists, type Repo } from "../git/repo.js";
import { type GitContext, type GitOptions, runGit, splitNulFields, toLiteralPathspec } from "../git/run.js";
import {
  emptyDirectory,
  ensureSymlink,
  ensureText,
  getFileStats,
  listDirectory,
  makeWritable,
  readText,
  removePath,
} from "../support/files.js";
import { isContained } from "./contained-path.js";
import { createEngineEnv } from "./engine-git.js";
import { createLanesDirectory, getLanesDirectory, getMetadataRoot } from "./location.js";
import { resetPrivateRepository, writeGitFile } from "./private-repository.js";
import { listSubmodules, type SourceRepository, type Submodule } from "./source-repository.js";

/** Never part of a task's work, whether or not the project ignores them. */
export const ALWAYS_IGNORED = ["node_modules", ".venv", "__pycache__", ".pytest_cache"];

/** A first checkout uses every core. One at a time, the last ends no later, and the first worker starts sooner. */
const firstCheckouts = new PQueue({ concurrency: 1 });

const toIgnorePattern = (path: string): string => `/${path.replace(/[\\*?[ ]/g, "\\$&")}`;

interface WorktreePaths {
  root: string;
  /** The repository that processes in the worktree use. They can write it, so the engine never runs git there. */
  privateGitDirectory: string;
  /** The engine's git directory and records for this worktree. */
  metadataDirectory: string;
  lanesDirectory: string;
  isSubmodule?: boolean;
}

/** The files of a private repository. As a `GitPlace`, it is the engine's view of them, through an index of its own. */
export class Worktree implements GitContext {
  readonly repo: Repo;
  readonly root: string;
  readonly env: NodeJS.ProcessEnv;

  private constructor(
    readonly source: SourceRepository,
    readonly paths: WorktreePaths,
  ) {
    this.repo = source.repo;
    this.root = paths.root;
    this.env = createEngineEnv(source, paths.root, paths.metadataDirectory);
  }

  /** The worktree `name`, which need not exist. */
  static locate(source: SourceRepository, name: string, lanesDirectory = getLanesDirectory(source.repo)): Worktree {
    return new Worktree(source, {
      root: join(lanesDirectory, name),
      privateGitDirectory: join(lanesDirectory, `${name}.git`),
      metadataDirectory: join(getMetadataRoot(source.repo), name),
      lanesDirectory,
    });
  }

  /** Finds or creates the worktree `name`. A new one is empty until `checkout`. */
  static open(source: SourceRepository, name: string): Worktree {
    const worktree = Worktree.locate(source, name, createLanesDirectory(source.repo));
    const { root, metadataDirectory } = worktree.paths;
    // Without their records, files cannot be attributed to a task, so they are moved aside and kept.
    if (!fs.existsSync(metadataDirectory) && listDirectory(root).length > 0)
      fs.renameSync(root, `${root}.lost-${Date.now()}`);
    worktree.createDirectories();
    return worktree;
  }

  git(args: readonly string[], options?: GitOptions): Promise<string> {
    return runGit(this, args, options);
  }

  /** The submodules that `.gitmodules` declares here. Those that the user's checkout has, by name, get a `worktree`. */
  async listSubmodules(): Promise<(Submodule & { worktree?: Worktree })[]> {
    const { privateGitDirectory, metadataDirectory, lanesDirectory } = this.paths;
    return (await listSubmodules(this))
      .filter(({ path }) => isContained(this.root, `${path}/.git`))
      .map(({ name, path }) => {
        const source = this.source.submodules.find((submodule) => submodule.name === name)?.source;
        const paths = {
          root: join(this.root, path),
          privateGitDirectory: join(privateGitDirectory, "modules", name),
          metadataDirectory: join(metadataDirectory, "submodules", encodeURIComponent(name)),
          lanesDirectory,
          isSubmodule: true,
        };
        return { name, path, worktree: source && new Worktree(source, paths) };
      });
  }

  /** Whether the engine has checked this worktree out, and it is still there. */
  isCheckedOut(): boolean {
    return this.isLinked() && fs.existsSync(this.getRecordFile("index"));
  }

  /** The path of the engine's record `name`. */
  getRecordFile(name: string): string {
    return join(this.paths.metadataDirectory, name);
  }

  /** Creates whatever is missing, so that git can run after the worktree has been deleted or its repository moved. */
  createDirectories(): void {
    assertRepositoryExists(this.repo);
    const { root, privateGitDirectory, metadataDirectory } = this.paths;
    for (const directory of [root, privateGitDirectory, metadataDirectory])
      fs.mkdirSync(directory, { recursive: true });
    ensureText(this.getRecordFile("commondir"), `${relative(metadataDirectory, this.repo.commonDir)}\n`);
    // No command of the engine's reads HEAD, but git requires the file.
    ensureText(this.getRecordFile("HEAD"), "ref: refs/heads/.invalid\n");
    fs.rmSync(this.getRecordFile("index.lock"), { force: true });
  }

  /** Sets the exact `paths` that are ignored here, besides the project's and the user's patterns. */
  setIgnoredPaths(paths: readonly string[]): void {
    const text = [this.source.settings.ignores, ...ALWAYS_IGNORED, ...paths.map(toIgnorePattern), ""].join("\n");
    ensureText(this.getRecordFile("exclude"), text);
  }

  addIgnoredPaths(paths: readonly string[]): void {
    fs.appendFileSync(this.getRecordFile("exclude"), `${paths.map(toIgnorePattern).join("\n")}\n`);
  }

  /**
   * Keeps an agent's `git clean`, `git stash` and `git reset --hard` from removing those of `paths` that HEAD lacks.
   * Call it straight after `checkout` of `work`.
   */
  async protectPaths(paths: readonly string[], work: Checkpoint): Promise<void> {
    const env = { GIT_INDEX_FILE: join(this.paths.privateGitDirectory, "index") };
    if (work.commit !== work.base)
      await this.git(["reset", "-q", work.base, "--", ...paths.map(toLiteralPathspec)], { env });
    const text = ["", ...paths.map(toIgnorePattern), ""].join("\n");
    fs.appendFileSync(join(this.paths.privateGitDirectory, "info/exclude"), text);
  }

  /**
   * Makes the tracked files those of `commit`, and resets the private repository with HEAD at `head`. Untracked files
   * stay. No process may be working here, and the caller must have saved whatever matters.
   */
  async checkout(commit: string, head = commit): Promise<void> {
    this.createDirectories();
    const readTree = (): Promise<string> => this.git(["read-tree", "--reset", "-u", commit]);
    await (listDirectory(this.root).length === 0 ? firstCheckouts.add(readTree) : readTree()).catch(() => {
      makeWritable(this.root);
      return readTree();
    });
    if (await this.updateAttributesRecord()) {
      fs.rmSync(this.getRecordFile("index"));
      await readTree();
    }
    const { privateGitDirectory, lanesDirectory } = this.paths;
    resetPrivateRepository(privateGitDirectory, { source: this.source, lanesDirectory, head });
    this.linkPrivateRepository();
    // Git compares a file's time with the index's, to detect edits made in the same instant, so the copy keeps it.
    fs.cpSync(this.getRecordFile("index"), join(privateGitDirectory, "index"), { preserveTimestamps: true });
    fs.writeFileSync(this.getRecordFile("private-index-stamp"), this.getPrivateIndexStamp());
    const submodules = await this.listSubmodules();
    const entries = await getTreeEntries(
      this,
      commit,
      submodules.map(({ path }) => path),
    );
    for (const { path, worktree } of submodules)
      if (entries[path]?.mode === "160000") await worktree?.checkout(entries[path].oid);
    // A fresh clone leaves a submodule empty once `.gitmodules` no longer names it.
    const undeclared = this.source.submodules.filter(
      ({ path }) => !submodules.some((submodule) => submodule.path === path),
    );
    for (const [path, entry] of Object.entries(
      await getTreeEntries(
        this,
        commit,
        undeclared.map((submodule) => submodule.path),
      ),
    ))
      if (entry?.mode === "160000") emptyDirectory(join(this.root, path));
  }

  /** True if `.gitattributes` files have changed since the last checkout, so that unchanged files may need converting. */
  private async updateAttributesRecord(): Promise<boolean> {
    const file = this.getRecordFile("attributes");
    const [previous, current] = [
      readText(file),
      await this.git(["ls-files", "--stage", "--", ":(glob)**/.gitattributes"]),
    ];
    ensureText(file, current);
    return previous !== undefined && previous !== current;
  }

  /** A symlink, so that scripts find `.git/hooks`. For a submodule, git's own commands require a file. */
  linkPrivateRepository(): void {
    const { privateGitDirectory, isSubmodule } = this.paths;
    const path = join(this.root, ".git");
    if (isSubmodule) writeGitFile(this.root, privateGitDirectory);
    else {
      if (!getFileStats(path)?.isSymbolicLink()) removePath(path);
      ensureSymlink(privateGitDirectory, path);
    }
  }

  /** False once the directory has been deleted or emptied, or its `.git` removed. */
  isLinked(): boolean {
    return fs.existsSync(join(this.root, ".git"));
  }

  isPrivateIndexChanged(): boolean {
    return readText(this.getRecordFile("private-index-stamp")) !== this.getPrivateIndexStamp();
  }

  /**
   * Untracked files and directories, in submodules too, none inside another. A directory ends in a slash. With
   * `ignoredOnly`, those that git ignores.
   */
  async listUntracked({ ignoredOnly = false } = {}): Promise<string[]> {
    const flags = ignoredOnly ? ["--ignored", "--exclude-standard"] : [];
    const [output, declared] = await Promise.all([
      this.git(["ls-files", "-z", "--others", "--directory", ...flags]),
      this.listSubmodules(),
    ]);
    // Git lists a directory that holds only ignored entries, and then those entries too.
    const paths = splitNulFields(output).filter(
      (path, index, all) => !(path.endsWith("/") && all[index + 1]?.startsWith(path)),
    );
    for (const { path, worktree } of declared) {
      if (!getFileStats(join(this.root, path))?.isDirectory()) continue;
      const entries = worktree?.isCheckedOut()
        ? await worktree.listUntracked({ ignoredOnly })
        : listDirectory(join(this.root, path));
      paths.push(...entries.map((entry) => `${path}/${entry}`));
    }
    return paths;
  }

  /** The mode and object ID of each tracked file, by path. */
  async listTrackedFiles(): Promise<Map<string, string>> {
    const lines = splitNulFields(await this.git(["ls-files", "-z", "--stage"]));
    return new Map(lines.map((line) => [line.slice(line.indexOf("\t") + 1), line.slice(0, line.indexOf("\t"))]));
  }

  remove(): void {
    const { root, privateGitDirectory, metadataDirectory } = this.paths;
    for (const path of [root, privateGitDirectory, metadataDirectory]) removePath(path);
  }

  private getPrivateIndexStamp(): string {
    const stats = getFileStats(join(this.paths.privateGitDirectory, "index"));
    return `${stats?.ino} ${stats?.mtimeMs}`;
  }
}

/** The worktrees that the store has records of. */
export const listWorktrees = (source: SourceRepository): Worktree[] =>
  listDirectory(getMetadataRoot(source.repo)).map((name) => Worktree.locate(source, name));
