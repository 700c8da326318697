import { fork } from "node:child_process";
import { closeSync, mkdirSync, openSync, statSync } from "node:fs";
import { flushCompileCache } from "node:module";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { sendControlRequest } from "../engine/batch/socket.js";
import type { Repo } from "../git/repo.js";
import { getLiveOwner } from "../journal/owner.js";
import { InputError } from "../support/errors.js";
import { getNodeExecutable, getPackagePath } from "../support/package.js";
import type { AcceptedResponse, DaemonRequest, DaemonResponse } from "./protocol.js";

/** The start was refused because of modified files. */
export class DirtyCheckoutResponse extends InputError {}

/** How long to wait for a process that holds the lock while it starts, exits or cleans up. */
const DAEMON_TIMEOUT_MS = 120_000;
const MAX_PROCESS_LOG_BYTES = 1_000_000;

export const getProcessLogPath = (repo: Repo): string => join(repo.store, "process.log");

/** Sends `message` to the daemon. If none is running, calls `onNoDaemon`, which starts one by default. */
export async function sendToDaemon(
  repo: Repo,
  message: DaemonRequest,
  onNoDaemon: () => Promise<DaemonResponse | undefined> = () => spawnDaemon(repo, message),
): Promise<AcceptedResponse> {
  for (const deadline = Date.now() + DAEMON_TIMEOUT_MS; ; await sleep(25)) {
    const owner = getLiveOwner(repo.store);
    const response = owner
      ? owner.socket && (await sendControlRequest<DaemonResponse>(owner.socket, message))
      : await onNoDaemon();
    if (response && response.kind === "accepted") return response;
    if (response && response.kind === "refused") {
      throw response.problems
        ? new (response.dirty ? DirtyCheckoutResponse : InputError)(response.problems)
        : new Error(response.message);
    }
    if (Date.now() > deadline)
      throw new Error(`Process ${owner?.process.pid} holds this repository's batch, and does not answer.`);
  }
}

/** Forks a detached daemon, sends it `message`, and waits for its response. */
export function spawnDaemon(repo: Repo, message: object): Promise<DaemonResponse> {
  mkdirSync(repo.store, { recursive: true, mode: 0o700 });
  const log = openSync(
    getProcessLogPath(repo),
    (statSync(getProcessLogPath(repo), { throwIfNoEntry: false })?.size ?? 0) > MAX_PROCESS_LOG_BYTES ? "w" : "a",
  );
  const child = fork(getPackagePath("dist/batch/main.js"), {
    execPath: getNodeExecutable(),
    execArgv: [],
    cwd: repo.root,
    env: repo.env,
    detached: true,
    stdio: ["ignore", log, log, "ipc"],
  });
  closeSync(log);
  return new Promise<DaemonResponse>((resolve, reject) => {
    child.once("message", (response) => resolve(response as DaemonResponse));
    child.once("error", reject);
    child.once("disconnect", () =>
      reject(new Error(`The batch's process ended before it started. See ${getProcessLogPath(repo)}`)),
    );
    child.send(message);
    // pi writes its compile cache only on exit. Flushing it now cuts each worker's start time by a third.
    flushCompileCache();
  }).finally(() => {
    if (child.connected) child.disconnect();
    child.unref();
  });
}
