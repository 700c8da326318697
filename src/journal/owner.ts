import { linkSync, mkdirSync, renameSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { getProcessIdentity, isAlive, type ProcessIdentity } from "../process/identity.js";
import { getErrorCode } from "../support/errors.js";
import { listDirectory, readText } from "../support/files.js";

/** The one process that may write to a store's journals and lanes. */
export interface LockOwner {
  process: ProcessIdentity;
  /** Its temporary directory, which contains its control socket. */
  scratch?: string;
  /** Set once it runs a batch. */
  batch?: string;
  socket?: string;
}

/** Disposal releases the lock. */
export interface Lock extends Disposable {
  /** The previous owner, if it exited without releasing the lock. */
  crashed?: LockOwner;
  announce(fields: Omit<LockOwner, "process">): void;
  release(): void;
}

/**
 * Owners are numbered files, and the highest counts. Taking over from a dead one is the exclusive creation of the next
 * number, so two processes cannot both win, and nobody has to wait for a lock to go stale.
 */
function readLatestOwner(store: string): { number: number; owner?: LockOwner } {
  const numbers = listDirectory(join(store, "owners")).map(Number).filter(Number.isInteger);
  const number = Math.max(0, ...numbers);
  const text = readText(join(store, "owners", String(number)));
  return { number, owner: text ? JSON.parse(text) : undefined };
}

/** `process` is absent from a file that version 0.1.0 wrote while `ps` was denied. */
const isOwnerAlive = (owner: LockOwner | undefined): boolean => owner?.process !== undefined && isAlive(owner.process);

export function getLiveOwner(store: string): LockOwner | undefined {
  const { owner } = readLatestOwner(store);
  return isOwnerAlive(owner) ? owner : undefined;
}

/** Undefined while another process holds the store. */
export function acquireLock(store: string): Lock | undefined {
  const { number, owner } = readLatestOwner(store);
  if (isOwnerAlive(owner)) return undefined;
  const directory = join(store, "owners");
  const [file, temporaryFile] = [join(directory, String(number + 1)), join(directory, `draft-${process.pid}`)];
  let self = { process: getProcessIdentity(process.pid) };
  mkdirSync(directory, { recursive: true, mode: 0o700 });
  writeFileSync(temporaryFile, JSON.stringify(self));
  try {
    linkSync(temporaryFile, file);
  } catch (error) {
    if (getErrorCode(error) === "EEXIST") return undefined;
    throw error;
  } finally {
    rmSync(temporaryFile);
  }
  if (readLatestOwner(store).number !== number + 1) return undefined;
  rmSync(join(directory, String(number)), { force: true });
  const replace = (text: string): void => {
    writeFileSync(temporaryFile, text);
    renameSync(temporaryFile, file);
  };
  const release = (): void => replace("");
  return {
    crashed: owner,
    announce(fields) {
      self = { ...self, ...fields };
      replace(JSON.stringify(self));
    },
    release,
    [Symbol.dispose]: release,
  };
}
