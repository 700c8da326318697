import { randomBytes } from "node:crypto";
import { mkdirSync, rmSync } from "node:fs";
import { basename, join } from "node:path";
import writeFileAtomic from "write-file-atomic";
import { EncryptedPackStore } from "../../git/encrypted-packs.js";
import type { CheckpointExchange } from "../../git/exchange.js";
import { isAncestor, resolveCommit } from "../../git/objects.js";
import { updateRef } from "../../git/refs.js";
import type { Repo } from "../../git/repo.js";
import { listDirectory, readText } from "../../support/files.js";
import { hashPath } from "../../worktrees/location.js";

/** The remote ref that a worker pushes checkpoints to, their encryption key, and the task's local ref. */
export interface CheckpointSource {
  pushed: string;
  key: string;
  ref: string;
}

export interface OpenLease {
  id: string;
  worker?: string;
  trail?: CheckpointSource;
}

/** Refs are pruned once per this many closed leases: each deletion is a push, and each push lists all refs. */
const PRUNE_INTERVAL = 32;

const createRandomName = (): string => randomBytes(5).toString("hex");

/** Persists this repository's open leases for crash recovery, and prunes their remote refs. */
export class LeaseStore {
  /** The prefix of this repository's refs on the remote. */
  readonly refPrefix: string;
  private readonly directory: string;
  private closedCount = 0;

  constructor(
    private readonly repo: Repo,
    private readonly exchange: CheckpointExchange,
  ) {
    this.directory = join(repo.store, "leases");
    mkdirSync(this.directory, { recursive: true });
    // The path alone is the same on many machines, and the file alone is the same in a copy of the repository.
    const file = join(repo.store, "exchange-name");
    const name = readText(file) ?? createRandomName();
    writeFileAtomic.sync(file, name, { fsync: false });
    this.refPrefix = `${name}-${hashPath(repo.store)}`;
  }

  createId(): string {
    return `${this.refPrefix}/${createRandomName()}`;
  }

  save(lease: OpenLease): void {
    writeFileAtomic.sync(this.getLeaseFile(lease.id), JSON.stringify(lease), { fsync: false, mode: 0o600 });
  }

  listOpenLeases(): OpenLease[] {
    const files = listDirectory(this.directory).filter((name) => name.endsWith(".json"));
    return files.flatMap((name) => JSON.parse(readText(join(this.directory, name)) || "[]"));
  }

  async close(id: string): Promise<void> {
    rmSync(this.getLeaseFile(id), { force: true });
    // The newest refs stay, or the next push would send the batch's whole history again.
    if (++this.closedCount % PRUNE_INTERVAL === 0) await this.pruneRefs(id).catch(() => {});
  }

  /** Fetches a checkpoint that was pushed but never reported. Returns true if `ref` was updated. */
  async recoverCheckpoint({ pushed, key, ref }: CheckpointSource): Promise<boolean> {
    const carrier = (await this.exchange.list(pushed)).get(pushed);
    if (!carrier) return false;
    await this.exchange.fetch([pushed]);
    const [commit, localCommit] = [
      await new EncryptedPackStore(this.repo, key, carrier).open(carrier),
      await resolveCommit(this.repo, ref),
    ];
    if (!commit || commit === localCommit) return false;
    if (localCommit && !(await isAncestor(this.repo, localCommit, commit))) return false;
    await this.exchange.fetchLargeFiles(commit);
    await updateRef(this.repo, ref, commit);
    return true;
  }

  /** Removes from the remote the refs of every lease that has ended. */
  async pruneRefs(retainedId?: string): Promise<void> {
    const names = [...(await this.exchange.list(`${this.refPrefix}/*`)).keys()];
    const retainedIds = new Set([retainedId, ...this.listOpenLeases().map(({ id }) => id)]);
    await this.exchange.remove(names.filter((name) => !retainedIds.has(name.slice(0, name.lastIndexOf("/")))));
  }

  private getLeaseFile(id: string): string {
    return join(this.directory, `${basename(id)}.json`);
  }
}
