import { existsSync, mkdirSync, writeFileSync } from "node:fs";
import { dirname, isAbsolute, join, relative, sep } from "node:path";
import { quote } from "shell-quote";
import { findProgram } from "../process/find-program.js";
import type { CommandWrapper } from "../process/start.js";
import type { SandboxBackend } from "../sandbox/backend.js";
import type { PathRule } from "../sandbox/policy.js";
import { getFileStats, listDirectory, resolveSymlinks } from "../support/files.js";
import { containsPath, getHomeDirectory } from "../support/paths.js";
import { getStateDirectory } from "./location.js";
import { formatPrivateConfig } from "./private-config.js";
import { listBorrowedDirectories } from "./private-repository.js";
import { canMountAtCheckout, createRules, listBaseRules, type SandboxPaths } from "./sandbox-rules.js";
import { listRepositories, type SourceRepository } from "./source-repository.js";
import type { Worktree } from "./worktree.js";

/** What one sandboxed process works on. */
export interface SandboxRequest {
  /** Its working directory on the host: a worktree's root, a copy of the project, or the checkout itself. */
  root: string;
  isWritable: boolean;
  /** Whether `root` appears at the checkout's path. */
  isMounted: boolean;
  worktree?: Worktree;
  /** Its own temp directory, caches and agent state, and the paths that the user has allowed. */
  rules: PathRule[];
  /** Paths in the checkout, relative to it, that stay visible: an active virtual environment, or `sandboxPaths`. */
  sharedPaths: { path: string; access: "read" | "write" }[];
  /** The command is the user's agent, so a program or file of the checkout that it names is the user's version. */
  isAgent: boolean;
}

/** Builds sandbox policies for the processes of one project. */
export class ProjectSandbox {
  private readonly emptyFile: string;
  private readonly profileFile: string;
  private readonly gitConfigFile: string;

  /** `scratch` is a private temp directory, in the directory that also holds every batch's control socket. */
  constructor(
    private readonly backend: SandboxBackend,
    private readonly source: SourceRepository,
    private readonly scratch: string,
  ) {
    this.emptyFile = join(scratch, "empty");
    this.profileFile = join(scratch, "profile");
    this.gitConfigFile = join(scratch, "git-config");
  }

  canMountAtCheckout(sandboxPaths: SandboxPaths): boolean {
    return this.backend.canMount && canMountAtCheckout(this.source, sandboxPaths);
  }

  createWrapper(request: SandboxRequest): CommandWrapper {
    let programRules: PathRule[] = [];
    const wrapper = this.backend.createWrapper(() => ({
      rules: [...this.listRules(request), ...programRules],
      emptyFile: this.emptyFile,
    }));
    return {
      ...wrapper,
      wrap: (argv, cwd, env) => {
        this.createMountSources();
        const program = request.isAgent ? this.exposeProgram(argv, env, request) : { argv, rules: [] };
        programRules = program.rules;
        return wrapper.wrap(program.argv, cwd, env);
      },
    };
  }

  /** A temp cleaner may remove these while a long batch runs. */
  private createMountSources(): void {
    const files = {
      [this.emptyFile]: "",
      // /etc/profile resets PATH, and the user's profile, which would extend it again, is replaced by this one.
      [this.profileFile]: `export PATH=${quote([this.source.repo.env.PATH ?? ""])}\n`,
      [this.gitConfigFile]: formatPrivateConfig(this.source),
    };
    mkdirSync(this.scratch, { recursive: true, mode: 0o700 });
    for (const [path, text] of Object.entries(files)) if (!existsSync(path)) writeFileSync(path, text);
  }

  private listRules(request: SandboxRequest): PathRule[] {
    const { canMount } = this.backend;
    const { root: checkout, commonDir } = this.source.repo;
    const access = request.isWritable ? "write" : "read";
    const rules = [
      ...listBaseRules(this.source, canMount ? this.profileFile : undefined),
      ...createRules("hidden", canMount ? [dirname(this.scratch)] : this.listControlSockets()),
      ...request.rules,
    ];
    if (request.root === checkout) {
      const config: PathRule = { path: join(commonDir, "config"), access: "read", source: this.gitConfigFile };
      return [...rules, ...createRules("read", [checkout, commonDir]), ...(canMount ? [config] : [])];
    }
    const isCheckoutCovered = request.isMounted || !containsPath(checkout, getHomeDirectory(this.source.repo.env));
    const shared = request.sharedPaths.map(({ path, access: sharedAccess }): PathRule => {
      const hostPath = join(checkout, path);
      return { path: hostPath, access: sharedAccess, source: request.isMounted ? hostPath : undefined };
    });
    const hostRules = [...rules, ...createRules("hidden", [commonDir])];
    return [
      // A host path below the checkout would become a mount point in the worktree.
      ...hostRules.filter(({ path }) => !request.isMounted || !containsPath(checkout, path)),
      // Where the worktree cannot stand in for the checkout, verify must not test the checkout by mistake.
      ...createRules(isCheckoutCovered ? "hidden" : "read", [checkout]),
      { path: request.root, access },
      ...(request.isMounted ? [{ path: checkout, access, source: request.root } as const] : []),
      ...(request.worktree ? this.listGitRules(request.worktree, access) : []),
      ...shared,
    ];
  }

  /** Without mounts, hiding the directory of these would make the system temp directory read-only. */
  private listControlSockets(): string[] {
    const listPaths = (directory: string): string[] => listDirectory(directory).map((name) => join(directory, name));
    return listPaths(dirname(this.scratch))
      .flatMap(listPaths)
      .filter((path) => getFileStats(path)?.isSocket());
  }

  private listGitRules({ paths }: Worktree, access: PathRule["access"]): PathRule[] {
    const borrowed = listRepositories(this.source).flatMap((source) => [
      ...listBorrowedDirectories(source, paths.lanesDirectory),
    ]);
    return [
      { path: paths.privateGitDirectory, access },
      ...borrowed.flatMap(([link, target]): PathRule[] =>
        this.backend.canMount
          ? [{ path: link, access: "read", source: target }]
          : createRules("read", [dirname(link), target]),
      ),
    ];
  }

  /** Keeps the words of `argv` that name paths in the hidden checkout working, with their top-level directories. */
  private exposeProgram(
    argv: readonly string[],
    env: NodeJS.ProcessEnv,
    { root, isMounted }: SandboxRequest,
  ): { argv: string[]; rules: PathRule[] } {
    const { root: checkout } = this.source.repo;
    const alias = join(getStateDirectory(this.source.repo.env), "checkout");
    const rules: PathRule[] = [];
    const exposeWord = (word: string, index: number): string => {
      const path = index === 0 && !word.includes(sep) ? findProgram(word, env) : word;
      if (root === checkout || !path || !isAbsolute(path) || !existsSync(path)) return word;
      const relativePath = relative(checkout, resolveSymlinks(path));
      const [topLevel = ""] = relativePath.split(sep);
      if (["", "..", ".git"].includes(topLevel)) return word;
      const hostPath = join(checkout, topLevel);
      rules.push(
        isMounted
          ? { path: join(alias, topLevel), access: "read", source: hostPath }
          : { path: hostPath, access: "read" },
      );
      return isMounted ? join(alias, relativePath) : word;
    };
    return { argv: argv.map(exposeWord), rules };
  }
}
