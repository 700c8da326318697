import { availableParallelism } from "node:os";
import type { Task } from "../../tasks/task.js";
import { readLease } from "../../worktrees/lease.js";
import { Worktree } from "../../worktrees/worktree.js";
import { preloadScanner } from "../gates/scan.js";
import { createNullChannel, type Lane, type Lanes } from "../lane.js";
import { resolveCommands } from "../project-commands.js";
import type { HostContext } from "./host-context.js";
import { LocalLane } from "./local.js";
import type { SharedLaneResources } from "./shared-resources.js";
import { WorktreePool } from "./worktree-pool.js";

/** Prewarming starts after no worker has started for this long. */
const PREWARM_DEBOUNCE_MS = 250;

/** The lanes of this machine, made on demand and reused. */
export class LocalLanes implements Lanes {
  private readonly allLanes: LocalLane[] = [];
  private readonly idleLanes: LocalLane[] = [];
  private readonly busyLanes = new Set<LocalLane>();
  private readonly shared: SharedLaneResources;
  private prewarmHint: { listNextTasks: () => readonly Task[]; tip: string } | undefined;
  private readonly closeController = new AbortController();
  private timer: NodeJS.Timeout | undefined;

  constructor(private readonly host: HostContext) {
    this.shared = {
      reviewPool: new WorktreePool(host, "reviewer"),
      verifyPool: new WorktreePool(host, "verify"),
      onWorkerStarted: () => this.schedulePrewarm(),
    };
  }

  async acquire(): Promise<Lane> {
    const [lane = this.addLane()] = this.idleLanes.splice(
      Math.max(
        0,
        this.idleLanes.findIndex(({ isWarm }) => isWarm),
      ),
      1,
    );
    this.busyLanes.add(lane);
    return lane;
  }

  release(lane: Lane): void {
    const localLane = this.allLanes.find((candidate) => candidate === lane);
    if (localLane && this.busyLanes.delete(localLane) && !this.hasUnsavedWork(localLane.number))
      this.idleLanes.unshift(localLane);
  }

  prewarm(listNextTasks: () => readonly Task[], tip: string): void {
    this.prewarmHint = { listNextTasks, tip };
  }

  async close(): Promise<void> {
    this.prewarmHint = undefined;
    clearTimeout(this.timer);
    this.closeController.abort();
    await Promise.all([this.shared.verifyPool.close(), ...this.allLanes.map((lane) => lane.close())]);
  }

  private schedulePrewarm(): void {
    clearTimeout(this.timer);
    this.timer = setTimeout(() => this.prewarmLanes(), PREWARM_DEBOUNCE_MS);
  }

  /** Prewarms a lane for each upcoming task that will not reuse a busy or warm lane. */
  private prewarmLanes(): void {
    const { prewarmHint, busyLanes, idleLanes } = this;
    const coldLanes = idleLanes.filter(({ isWarm }) => !isWarm);
    for (const task of prewarmHint?.listNextTasks().slice(busyLanes.size + idleLanes.length - coldLanes.length) ?? []) {
      const lane =
        coldLanes.shift() ??
        (busyLanes.size + idleLanes.length < this.host.settings.lanes ? this.addIdleLane() : undefined);
      lane?.warm(task, prewarmHint?.tip ?? "");
    }
    preloadScanner();
    if (prewarmHint) this.warmVerifyPool(prewarmHint.tip);
  }

  /** Checks out and installs while the workers run, so that their first verify does not have to. */
  private warmVerifyPool(tip: string): void {
    const { repo, settings } = this.host;
    if (!settings.verify) return;
    this.shared.verifyPool.warm(Math.min(this.busyLanes.size, availableParallelism()), async (worktree) => {
      const { setup } = await resolveCommands(repo, settings, tip);
      await worktree.prepare({ commit: tip, base: tip }, setup, createNullChannel(this.closeController.signal));
    });
  }

  private addIdleLane(): LocalLane {
    const lane = this.addLane();
    this.idleLanes.push(lane);
    return lane;
  }

  private addLane(): LocalLane {
    let number = (this.allLanes.at(-1)?.number ?? 0) + 1;
    while (this.hasUnsavedWork(number)) number++;
    const lane = new LocalLane(number, this.host, this.shared);
    this.allLanes.push(lane);
    return lane;
  }

  /** A lane whose files could not be saved keeps its lease, and is not reused. */
  private hasUnsavedWork(number: number): boolean {
    return readLease(Worktree.locate(this.host.source, `lane-${number}`)) !== undefined;
  }
}
