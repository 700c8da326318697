import type { HostContext } from "./host-context.js";
import { ManagedWorktree } from "./managed-worktree.js";

/** Lanes have the slots 3, 6, 9 and so on. */
const POOLS = { reviewer: { prefix: "review", slotOffset: 1 }, verify: { prefix: "verify", slotOffset: 2 } };

/** Disposable worktrees, for reviewers or for verify. No worker has written to them, and they are reused. */
export class WorktreePool {
  private readonly idle: ManagedWorktree[] = [];
  /** Worktrees in which `warm` is still installing. */
  private readonly warming: Promise<ManagedWorktree | undefined>[] = [];
  private size = 0;

  /** The pools of one repository and purpose take their numbers from one `counter`. */
  constructor(
    private readonly host: HostContext,
    private readonly purpose: keyof typeof POOLS,
    private readonly counter = { count: 0 },
  ) {}

  async use<T>(action: (worktree: ManagedWorktree) => Promise<T>): Promise<T> {
    const worktree = this.idle.pop() ?? (await this.warming.shift()) ?? (await this.open());
    try {
      return await action(worktree);
    } finally {
      worktree.markUsed();
      this.idle.push(worktree);
    }
  }

  /** Grows the pool to `size` worktrees, one at a time, and has `prepare` install in each. Errors surface in `use`. */
  warm(size: number, prepare: (worktree: ManagedWorktree) => Promise<unknown>): void {
    if (this.size >= size || this.warming.length > 0) return;
    const pending = this.open().then(
      (worktree) =>
        prepare(worktree).then(
          () => worktree,
          () => worktree,
        ),
      () => undefined,
    );
    this.warming.push(pending);
    void pending.then((worktree) => {
      if (this.warming[0] !== pending) return;
      this.warming.shift();
      if (!worktree) return;
      this.idle.push(worktree);
      this.warm(size, prepare);
    });
  }

  /** Resolves when no worktree is being warmed. The caller aborts the signal of `prepare` first. */
  async close(): Promise<void> {
    this.size = Number.POSITIVE_INFINITY;
    await Promise.all(this.warming);
  }

  private open(): Promise<ManagedWorktree> {
    const { prefix, slotOffset } = POOLS[this.purpose];
    const number = ++this.counter.count;
    this.size++;
    return ManagedWorktree.open(this.host, {
      name: `${prefix}-${number}`,
      purpose: this.purpose,
      slot: 3 * number + slotOffset,
    });
  }
}
