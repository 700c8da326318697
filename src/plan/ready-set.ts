import type { Priority, Task } from "../tasks/task.js";

export interface RankedTask {
  task: Task;
  /** Milliseconds from this task's start to the end of the longest chain that waits for it. */
  rank: number;
  /** The insertion index, which is the final tie-breaker. */
  position: number;
}

const PRIORITIES: Record<Priority, number> = { critical: 0, high: 1, medium: 2, low: 3 };
const DEFAULT_COMPLEXITY = 5;

/** Below zero when `a` should start first, and zero for a tie. */
export const comparePriority = (a: RankedTask, b: RankedTask): number =>
  b.rank - a.rank ||
  PRIORITIES[a.task.priority] - PRIORITIES[b.task.priority] ||
  (a.task.complexity ?? DEFAULT_COMPLEXITY) - (b.task.complexity ?? DEFAULT_COMPLEXITY);

export const compareDispatchOrder = (a: RankedTask, b: RankedTask): number =>
  comparePriority(a, b) || a.position - b.position;

/** Tasks that wait for nothing but a lane or an exclusive name. */
export class ReadySet<Item extends RankedTask> {
  /** Each list is sorted with its best item last, where removal is O(1). */
  readonly #free: Item[] = [];
  /** One list per set of exclusive names, so that a name in use excludes the whole list. */
  readonly #exclusive = new Map<string, Item[]>();

  add(item: Item): void {
    const list = this.#getList(item);
    list.splice(findSortedIndex(item, list), 0, item);
  }

  delete(item: Item): void {
    const list = this.#getList(item);
    const index = findSortedIndex(item, list);
    if (list[index] === item) list.splice(index, 1);
    if (list.length === 0) this.#exclusive.delete(getExclusiveKey(item));
  }

  /**
   * Returns, best first, up to `limit` non-exclusive tasks and the head of each list that `running` does not exclude.
   */
  listBest(limit: number, running: Iterable<Item>): Item[] {
    const free = this.#free.slice(-limit).reverse();
    return this.#exclusive.size === 0
      ? free
      : [...free, ...this.#listAvailableHeads(running)].sort(compareDispatchOrder);
  }

  /** How many could run together. */
  countRunnable(running: Iterable<Item>): number {
    return this.#free.length + filterCompatible(this.#listAvailableHeads(running).sort(compareDispatchOrder)).length;
  }

  #listAvailableHeads(running: Iterable<Item>): Item[] {
    const busy = new Set([...running].flatMap(({ task }) => task.exclusive));
    const heads = [...this.#exclusive.values()].flatMap((list) => list.slice(-1));
    return heads.filter(({ task }) => !task.exclusive.some((name) => busy.has(name)));
  }

  #getList(item: Item): Item[] {
    if (item.task.exclusive.length === 0) return this.#free;
    const list = this.#exclusive.get(getExclusiveKey(item)) ?? [];
    this.#exclusive.set(getExclusiveKey(item), list);
    return list;
  }
}

/** Drops the items that share an exclusive name with an earlier item. */
export function filterCompatible<Item extends RankedTask>(items: readonly Item[]): Item[] {
  const used = new Set<string>();
  return items.filter(({ task }) => {
    if (task.exclusive.some((name) => used.has(name))) return false;
    for (const name of task.exclusive) used.add(name);
    return true;
  });
}

const getExclusiveKey = ({ task }: RankedTask): string => JSON.stringify(task.exclusive);

function findSortedIndex(item: RankedTask, list: readonly RankedTask[]): number {
  let [low, high] = [0, list.length];
  while (low < high) {
    const middle = (low + high) >>> 1;
    if (compareDispatchOrder(list[middle] ?? item, item) > 0) low = middle + 1;
    else high = middle;
  }
  return low;
}
