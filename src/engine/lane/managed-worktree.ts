import fs from "node:fs";
import { dirname, join } from "node:path";
import { quote } from "shell-quote";
import type { Checkpoint } from "../../git/checkpoint.js";
import { emptyDirectory, getFileStats, removePath } from "../../support/files.js";
import { saveUnreferencedChanges } from "../../worktrees/checkpoint.js";
import { removeUntracked } from "../../worktrees/clean.js";
import { isContained } from "../../worktrees/contained-path.js";
import { readInstallation, restoreDependencies } from "../../worktrees/dependencies.js";
import { recordGeneratedFiles } from "../../worktrees/generated-files.js";
import { markClean, readLease } from "../../worktrees/lease.js";
import { createLanesDirectory, getRepositoryKey } from "../../worktrees/location.js";
import { setUpWorktree } from "../../worktrees/setup.js";
import { Worktree } from "../../worktrees/worktree.js";
import type { TaskChannel } from "../lane.js";
import type { TaskStop } from "../outcome.js";
import { type CommandResult, runCommand } from "./command.js";
import type { HostContext } from "./host-context.js";
import {
  createLaunchContext,
  type LaunchContext,
  type LaunchRequest,
  listSharedPaths,
  resolveSandboxPaths,
} from "./launch-context.js";

/** Who uses a worktree. Only the files of a worker or of the user are ever saved. */
export type WorktreePurpose = "worker" | "takeover" | "reviewer" | "merger" | "verify";

export interface WorktreeSpec {
  name: string;
  purpose: WorktreePurpose;
  /** Selects its port range, which differs from those of the repository's other worktrees. */
  slot: number;
}

const PORTS_PER_WORKTREE = 20;
/** The ranges lie between the well-known development ports and Linux's ephemeral ones. */
const [FIRST_PORT, PORT_RANGE_COUNT] = [11_000, 1080];

/** A worktree that is ready for use: its files, the checkout's included ones, dependencies and a sandbox. */
export class ManagedWorktree {
  readonly root: string;
  /** Identifies what `prepare` last made, until a process runs here. */
  private preparedKey: string | undefined;
  private dependencyCheck: Promise<boolean> | undefined;
  private readonly variables: NodeJS.ProcessEnv;

  private constructor(
    readonly host: HostContext,
    readonly files: Worktree,
    private readonly spec: WorktreeSpec,
  ) {
    this.root = files.root;
    const key = getRepositoryKey(host.repo);
    const port = FIRST_PORT + ((Number.parseInt(key, 16) + spec.slot) % PORT_RANGE_COUNT) * PORTS_PER_WORKTREE;
    this.variables = {
      PORT: String(port),
      COMPOSE_PROJECT_NAME: `orch-${key}-${spec.name}`.toLowerCase(),
      ORCH_LANE: spec.name,
      ORCH_LANE_GIT_DIR: files.paths.privateGitDirectory,
      ORCH_PORT_RANGE: `${port}-${port + PORTS_PER_WORKTREE - 1}`,
      // A server outside this sandbox would compile the files of another directory at the same path.
      SCCACHE_SERVER_PORT: String(port + PORTS_PER_WORKTREE - 1),
    };
  }

  static async open(host: HostContext, spec: WorktreeSpec): Promise<ManagedWorktree> {
    const files = Worktree.open(host.source, spec.name);
    await saveUnreferencedChanges(files);
    return new ManagedWorktree(host, files, spec);
  }

  /** Whether setup, hooks and verify run in the sandbox. In an agent's worktree they see the paths that it sees. */
  get isSandboxed(): boolean {
    const { sandbox, agents } = this.host.settings;
    const { purpose } = this.spec;
    const agent = purpose === "verify" ? undefined : agents[purpose === "takeover" ? "worker" : purpose];
    return sandbox !== "danger-full-access" && agent?.sandbox !== "danger-full-access";
  }

  /** The user works in a takeover outside the sandbox, so its setup must see its real path. */
  get isMounted(): boolean {
    if (!this.isSandboxed || this.spec.purpose === "takeover") return false;
    return this.host.sandbox?.canMountAtCheckout(resolveSandboxPaths(this.host)) ?? false;
  }

  /** The path at which setup, hooks and verify see the worktree. */
  get visibleRoot(): string {
    return this.isMounted ? this.host.repo.root : this.root;
  }

  /** Changes when a directory that the sandbox mounts has been deleted and made again. */
  get mountId(): string {
    const directories = [this.root, this.files.paths.privateGitDirectory].map(getFileStats);
    return directories.map((stats) => `${stats?.ino}:${stats?.birthtimeMs}`).join();
  }

  createLaunchContext(agent?: LaunchRequest["agent"]): LaunchContext {
    const isSandboxed = agent ? agent.choice.sandbox !== "danger-full-access" : this.isSandboxed;
    const context = createLaunchContext(this.host, {
      root: this.root,
      worktree: this.files,
      agent,
      isSandboxed,
      isMounted: isSandboxed && this.isMounted,
      tempDirectory: this.tempDirectory,
      cache: this.spec.purpose === "verify" ? "verify" : "agents",
    });
    return { ...context, env: { ...context.env, ...this.variables } };
  }

  /** Call it before anything other than `prepare` changes the files. */
  markUsed(): void {
    this.preparedKey = undefined;
  }

  /** Starts, while the worktree is idle, the check of its dependencies that the next `prepare` needs. */
  checkDependencies(): Promise<boolean> | undefined {
    const installation = readInstallation(this.files);
    this.dependencyCheck ??= installation && restoreDependencies(this.files, installation).catch(() => false);
    return this.dependencyCheck;
  }

  /** Checks out the files of `work`, with its base as HEAD. Of the untracked files, only dependencies stay. */
  async reset(work: Checkpoint): Promise<void> {
    await this.checkout(work);
    const dependencies = readInstallation(this.files)?.directories ?? [];
    await removeUntracked(this.files, [...this.listMountPoints(), ...dependencies]);
    this.addCheckoutFiles();
    recordGeneratedFiles(this.files, this.host.included);
  }

  /** Reproduces a fresh clone of `work` after the `setup` command. Returns the failure, if any. */
  async prepare(
    work: Checkpoint,
    setup: string | null,
    channel: TaskChannel,
  ): Promise<CommandResult | TaskStop | undefined> {
    const key = JSON.stringify([work.commit, work.base, setup, this.isMounted]);
    if (this.preparedKey === key && this.files.isLinked()) return undefined;
    const { dependencyCheck } = this;
    this.dependencyCheck = undefined;
    await this.checkout(work);
    let hasRun = false;
    const failure = await setUpWorktree(this.files, {
      command: [...(await this.listSubmoduleCommands()), ...(setup ? [setup] : [])].join(" && ") || null,
      visibleRoot: this.visibleRoot,
      keptPaths: this.listMountPoints(),
      dependencyCheck,
      checkout: () => this.checkout(work),
      onCleaned: () => this.addCheckoutFiles(),
      run: async (command) => {
        hasRun = true;
        const result = await runCommand(this, channel, "setup", command);
        return result.kind === "exited" && result.passed ? undefined : result;
      },
    });
    if (this.storesTaskWork) await this.recordSetupOutput(work, hasRun);
    if (!failure) this.preparedKey = key;
    return failure;
  }

  /** The user's checkout cannot supply a submodule that a task has added, so it is cloned as a part of setup. */
  private async listSubmoduleCommands(): Promise<string[]> {
    const added = (await this.files.listSubmodules()).filter(
      ({ name }) => !this.host.source.submoduleNames.includes(name),
    );
    const command = ["git", "-c", "protocol.file.allow=always", "submodule", "update", "--init", "--recursive", "--"];
    return added.length > 0 ? [quote([...command, ...added.map(({ path }) => path)])] : [];
  }

  private get storesTaskWork(): boolean {
    return this.spec.purpose === "worker" || this.spec.purpose === "takeover";
  }

  private get tempDirectory(): string {
    return join(this.host.scratch, this.spec.name);
  }

  private async checkout(work: Checkpoint): Promise<void> {
    const { files, host } = this;
    this.markUsed();
    if (!fs.existsSync(this.root)) createLanesDirectory(host.repo);
    if (readLease(files)) await saveUnreferencedChanges(files);
    files.createDirectories();
    // Until setup ends, the worktree holds no task work to save.
    markClean(files, "");
    if (this.spec.purpose === "verify") emptyDirectory(this.tempDirectory);
    files.setIgnoredPaths([...host.included, ...this.listMountPoints()]);
    await files.checkout(work.commit, work.base);
  }

  /** Records the files that setup created, so that checkpoints exclude them. */
  private async recordSetupOutput(work: Checkpoint, hasRun: boolean): Promise<void> {
    const { files } = this;
    if (hasRun) await files.checkout(work.commit, work.base);
    const dependencies = readInstallation(files)?.directories ?? [];
    const paths = hasRun ? await files.listUntracked() : [...this.host.included, ...this.listMountPoints()];
    files.setIgnoredPaths([...this.host.included, ...this.listMountPoints(), ...dependencies]);
    recordGeneratedFiles(files, paths, (path) => dependencies.includes(path) || path.endsWith("/node_modules"));
    markClean(files, work.commit);
  }

  private listMountPoints(): string[] {
    return this.isMounted ? listSharedPaths(this.host).map(({ path }) => path) : [];
  }

  /** Copies the `.worktreeinclude` files, and creates the mount points. */
  private addCheckoutFiles(): void {
    const { root: checkout } = this.host.repo;
    const isUsable = (path: string): boolean => fs.existsSync(join(checkout, path)) && isContained(this.root, path);
    for (const path of this.host.included.filter(isUsable)) {
      removePath(join(this.root, path));
      fs.cpSync(join(checkout, path), join(this.root, path), { recursive: true, dereference: true });
    }
    for (const path of this.listMountPoints().filter(
      (entry) => isUsable(entry) && !getFileStats(join(this.root, entry)),
    )) {
      const isDirectory = fs.statSync(join(checkout, path)).isDirectory();
      fs.mkdirSync(join(this.root, isDirectory ? path : dirname(path)), { recursive: true });
      if (!isDirectory) fs.writeFileSync(join(this.root, path), "");
    }
  }
}
