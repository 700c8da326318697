import { hostname } from "node:os";
import { acquireLockAndRecover, getProcessRegistry, withProcessMarker } from "../engine/batch/recover.js";
import { createScratchDirectory } from "../engine/batch/socket.js";
import { openHostContext } from "../engine/lane/host-context.js";
import { withNamespace } from "../git/lanes.js";
import { setProcessRegistry } from "../process/registry.js";
import type { CommandContext } from "../project/command-context.js";
import { openProject } from "../project/project.js";
import { openRemoteConnection } from "../remote/remote-connection.js";
import { Worker } from "../remote/worker/worker.js";
import { InputError, isError } from "../support/errors.js";
import { removePath } from "../support/files.js";
import { formatCount, toSingleLine } from "../support/text.js";
import { resolveSettings } from "./settings.js";

export interface WorkerSummary {
  machine: string;
  labels: string[];
  lanes: number;
  /** The number of tasks that the worker ran. */
  tasks: number;
}

export interface WorkerOptions {
  temporal?: string;
  lanes?: number;
  label?: string[];
  name?: string;
}

/** A worker's name and labels are part of its Temporal identity, which is limited to 1,000 bytes. */
const MAX_IDENTITY_BYTES = 500;

/** Offers this machine's lanes through Temporal, until a signal drains the worker. */
export async function runWorkerProcess(options: WorkerOptions, context: CommandContext): Promise<WorkerSummary> {
  const project = await openProject(context);
  if (project.problems.some(isError)) throw new InputError(project.problems.filter(isError));
  const address = options.temporal ?? project.config.temporal;
  if (address === undefined)
    throw new InputError('Name the Temporal server with --temporal HOST:PORT, or set "temporal" in orch.config.json.');
  const settings = resolveSettings(project, { options: { lanes: options.lanes } });
  const offer = { ...parseIdentity(options), lanes: settings.lanes };
  const repo = withNamespace(project.repo, "worker");
  const connection = await openRemoteConnection(repo, address);

  // Not `using`: a worker that throws must keep its lock, so that the next process ends its agents and saves its lanes.
  const lock = await acquireLockAndRecover(repo);
  if (!lock) throw new InputError("A worker is already running in this clone. Stop it, or start this one in another.");
  setProcessRegistry(getProcessRegistry(repo));
  const scratch = createScratchDirectory();
  lock.announce({ scratch });
  const host = await openHostContext(withProcessMarker(repo), settings, scratch);
  if (host.sandboxError) context.say(`A batch that needs the sandbox will pause on this machine. ${host.sandboxError}`);
  const worker = new Worker(host, connection, offer, context.say);
  const stopListening = drainOnSignals(worker, context);
  const labels = offer.labels.length > 0 ? `, labelled ${offer.labels.join(", ")},` : "";
  context.say(
    `${offer.machine} offers ${formatCount(offer.lanes, "lane")}${labels} through ${address}. Ctrl-C drains it.`,
  );
  await worker.run().finally(stopListening);
  await connection.temporal.close();
  removePath(scratch);
  lock.release();
  return { ...offer, tasks: worker.servedCount };
}

function parseIdentity({ name, label = [] }: WorkerOptions): { machine: string; labels: string[] } {
  const labels = new Set(label.flatMap((list) => list.toLowerCase().split(/[\s,]+/)).filter(Boolean));
  const identity = { machine: toSingleLine(name ?? "") || hostname(), labels: [...labels] };
  if (Buffer.byteLength(JSON.stringify(identity)) <= MAX_IDENTITY_BYTES) return identity;
  throw new InputError(`--name and --label may have ${MAX_IDENTITY_BYTES} characters together. Use shorter ones.`);
}

/**
 * The first signal lets the tasks finish, the second returns them to the batch, and the third has its default effect.
 */
function drainOnSignals(worker: Worker, { say }: CommandContext): () => void {
  const signals = ["SIGINT", "SIGTERM", "SIGHUP"] as const;
  const stopListening = (): void => {
    for (const signal of signals) process.off(signal, onSignal);
  };
  let isDraining = false;
  const onSignal = (): void => {
    say(
      isDraining
        ? "Saving the tasks, and handing them back."
        : "Draining. To hand the tasks back now, press Ctrl-C again.",
    );
    worker.drain({ now: isDraining });
    if (isDraining) stopListening();
    isDraining = true;
  };
  for (const signal of signals) process.on(signal, onSignal);
  return stopListening;
}
