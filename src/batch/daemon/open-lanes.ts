import type { HostContext } from "../../engine/lane/host-context.js";
import { LocalLanes } from "../../engine/lane/pool.js";
import type { Lanes } from "../../engine/lane.js";
import type { Project } from "../../project/project.js";
import { InputError } from "../../support/errors.js";
import type { RunRequest } from "../request.js";

const ROLES = ["worker", "reviewer", "merger"] as const;

/** Opens local lanes, or remote ones if a Temporal address is set. Throws an InputError for invalid settings. */
export async function openLanes(host: HostContext, { config }: Project, { options }: RunRequest): Promise<Lanes> {
  const address = options.temporal ?? config.temporal;
  if (address === undefined) return new LocalLanes(host);
  const { openRemoteLanes } = await import("../../remote/batch/open.js");
  return openRemoteLanes(host, {
    address,
    limit: options.lanes === undefined ? undefined : host.settings.lanes,
    autoDetectedRoles: ROLES.filter(
      (role) => !(options.agent ?? config.roles?.[role]?.agent ?? config.agent ?? host.settings.agents[role].model),
    ),
    timeout: parseWorkerTimeout(host.repo.env.ORCH_WORKER_TIMEOUT) * 1000,
  });
}

function parseWorkerTimeout(value?: string): number {
  const seconds = Number(value || 60);
  if (seconds >= 4 && seconds <= 3600) return seconds;
  throw new InputError(`ORCH_WORKER_TIMEOUT is "${value}". Give a number of seconds, from 4 to 3600.`);
}
