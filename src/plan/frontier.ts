import type { Task } from "../tasks/task.js";
import { estimateDuration } from "./estimate.js";
import { buildOrderGraph, listHardDependencyIds, sortTopologically } from "./graph.js";
import { countOverlap, getScopeRoots } from "./overlap.js";
import { compareDispatchOrder, comparePriority, filterCompatible, type RankedTask, ReadySet } from "./ready-set.js";

interface FrontierEntry extends RankedTask {
  state: "waiting" | "taken" | "landed" | "stopped";
  /** The task or one of its transitive hard dependencies has stopped. */
  isBlocked: boolean;
  /** The number of predecessors that have neither landed nor settled. */
  pendingCount: number;
  dependents: { entry: FrontierEntry; hard: boolean }[];
  roots: string[];
}

/** The maximum number of equally ranked tasks that are compared by scope overlap. */
const MAX_TIE_CANDIDATES = 16;

const isReady = ({ state, isBlocked, pendingCount }: FrontierEntry): boolean =>
  state === "waiting" && !isBlocked && pendingCount === 0;

/** A blocked task still delays its soft dependents until its own `pendingCount` is 0. */
const isSettled = ({ isBlocked, pendingCount }: FrontierEntry): boolean => isBlocked && pendingCount === 0;

/** Decides which task starts next. The engine dispatches from it, and the estimate replays it. */
export class Frontier {
  readonly #estimate: (task: Task) => number;
  readonly #entries = new Map<string, FrontierEntry>();
  readonly #taken = new Set<FrontierEntry>();
  #ready = new ReadySet<FrontierEntry>();

  constructor(estimate: (task: Task) => number = estimateDuration) {
    this.#estimate = estimate;
  }

  /** A dependency counts as met unless that ID was added and has not landed. A task added again keeps its state. */
  add(tasks: readonly Task[]): void {
    for (const task of tasks) {
      const known = this.#entries.get(task.id);
      const [position, roots] = [this.#entries.size, getScopeRoots(task)];
      if (known) Object.assign(known, { task, roots });
      else
        this.#entries.set(task.id, {
          task,
          roots,
          position,
          state: "waiting",
          rank: 0,
          isBlocked: false,
          pendingCount: 0,
          dependents: [],
        });
    }
    this.#rebuild();
  }

  /** The best ready task: by longest remaining path, priority, lower complexity, then less overlap with taken tasks. */
  takeNext(): Task | undefined {
    const candidates = this.#ready.listBest(MAX_TIE_CANDIDATES, this.#taken);
    let [best] = candidates;
    if (!best) return undefined;
    let minOverlap = Number.POSITIVE_INFINITY;
    for (const entry of candidates) {
      if (minOverlap === 0 || comparePriority(entry, best) !== 0) break;
      const shared = countOverlap(entry, this.#taken);
      if (shared < minOverlap) [best, minOverlap] = [entry, shared];
    }
    this.#setState(best, "taken");
    return best.task;
  }

  /** How many tasks could be taken now. */
  countReady(): number {
    return this.#ready.countRunnable(this.#taken);
  }

  /** The tasks likely to be taken next: those that are ready, then those that wait only for a taken one. */
  peek(limit: number): Task[] {
    if (limit < 1) return [];
    const ready = filterCompatible(this.#ready.listBest(limit, this.#taken));
    const upcoming = [...this.#taken]
      .flatMap(({ dependents }) => dependents.map(({ entry }) => entry))
      .filter((entry) => entry.state === "waiting" && entry.pendingCount === 1 && !entry.isBlocked);
    return [...ready, ...upcoming.sort(compareDispatchOrder)].slice(0, limit).map(({ task }) => task);
  }

  markLanded(id: string): void {
    const entry = this.#entries.get(id);
    if (!entry || entry.state === "landed") return;
    this.#setState(entry, "landed");
    if (entry.isBlocked) this.#rebuild();
    else this.#release([entry]);
  }

  /** Marks `id` as failed, blocked or skipped. Its hard dependents are blocked, and its soft dependents can run. */
  markStopped(id: string): void {
    const entry = this.#entries.get(id);
    if (!entry || entry.state === "landed") return;
    this.#setState(entry, "stopped");
    const queue = [entry];
    const cleared: FrontierEntry[] = [];
    for (const next of queue) {
      if (next.isBlocked) continue;
      next.isBlocked = true;
      if (isSettled(next)) cleared.push(next);
      for (const { entry: dependent, hard } of next.dependents)
        if (hard && dependent.state === "waiting") queue.push(dependent);
    }
    this.#release(cleared);
  }

  /** A taken or stopped task pendingCount again. */
  requeue(id: string): void {
    const entry = this.#entries.get(id);
    if (!entry || entry.state === "landed" || entry.state === "waiting") return;
    this.#setState(entry, "waiting");
    if (entry.isBlocked) this.#rebuild();
    else if (isReady(entry)) this.#ready.add(entry);
  }

  #setState(entry: FrontierEntry, state: FrontierEntry["state"]): void {
    if (isReady(entry)) this.#ready.delete(entry);
    entry.state = state;
    if (state === "taken") this.#taken.add(entry);
    else this.#taken.delete(entry);
  }

  /** Decrements `pendingCount` for the dependents of `cleared`, and propagates through settled entries. */
  #release(cleared: FrontierEntry[]): void {
    for (const { dependents } of cleared) {
      for (const { entry } of dependents) {
        entry.pendingCount--;
        if (isReady(entry)) this.#ready.add(entry);
        else if (isSettled(entry)) cleared.push(entry);
      }
    }
  }

  /** Recomputes the edges, the ranks and the ready set. */
  #rebuild(): void {
    const open = [...this.#entries.values()].filter(({ state }) => state !== "landed");
    for (const entry of open) Object.assign(entry, { dependents: [], pendingCount: 0, isBlocked: false });
    const sorted = sortTopologically(buildOrderGraph(open.map(({ task }) => task))).flatMap(({ id, dependsOn }) => {
      const entry = this.#entries.get(id);
      if (entry) this.#link(entry, dependsOn);
      return entry ?? [];
    });
    for (const entry of sorted.reverse()) {
      const after = entry.dependents.reduce((limit, dependent) => Math.max(limit, dependent.entry.rank), 0);
      entry.rank = this.#estimate(entry.task) + after;
    }
    this.#ready = new ReadySet();
    for (const entry of open.filter(isReady).sort(compareDispatchOrder).reverse()) this.#ready.add(entry);
  }

  #link(entry: FrontierEntry, after: readonly string[]): void {
    const needed = new Set(listHardDependencyIds(entry.task));
    entry.isBlocked = entry.state === "stopped";
    for (const id of after) {
      const before = this.#entries.get(id);
      const hard = needed.has(id);
      if (!before || before.state === "landed") continue;
      before.dependents.push({ entry, hard });
      if (!isSettled(before)) entry.pendingCount++;
      if (hard && before.isBlocked && entry.state === "waiting") entry.isBlocked = true;
    }
  }
}
