import { isServiceError } from "../../http/errors.js";
import { InputError } from "../../support/errors.js";
import { createEnvironmentMask } from "../../support/secrets.js";
import type { TaskSource } from "../../tasks/source.js";
import type { TaskCreator } from "../draft.js";
import { memoizeAsync } from "./requests.js";
import type { TrackerApi, TrackerOptions } from "./ticket.js";

export const TRACKERS = ["jira", "asana", "monday", "linear", "github"] as const;

export type TrackerName = (typeof TRACKERS)[number];
export type Tracker = TaskSource & TaskCreator & Required<Pick<TaskSource, "merged">>;

const APIS: Record<TrackerName, () => Promise<(options: TrackerOptions) => TrackerApi | Promise<TrackerApi>>> = {
  jira: async () => (await import("./jira.js")).connectJira,
  asana: async () => (await import("./asana.js")).connectAsana,
  monday: async () => (await import("./monday.js")).connectMonday,
  linear: async () => (await import("./linear.js")).connectLinear,
  github: async () => (await import("./github.js")).connectGitHub,
};

/**
 * Opens a tracker as a task source. On first use, a missing or rejected credential throws an InputError that names it.
 */
export function openTracker(name: TrackerName, options: TrackerOptions): Tracker {
  const getApi = memoizeAsync(async () => (await APIS[name]())(options));
  const mask = createEnvironmentMask(options.env);
  return {
    name,
    paths: () => [],
    async load() {
      const { loadTickets } = await import("./load.js");
      return loadTickets(await getApi(), mask).catch(rethrowAsInputError);
    },
    async merged(task, result) {
      const { recordMerge } = await import("./record-merge.js");
      await recordMerge(await getApi(), task.id, result);
    },
    async create(drafts) {
      const { createTickets } = await import("./create.js");
      return createTickets(await getApi(), drafts, mask);
    },
  };
}

/** A rejected backlog request indicates an invalid token, project or query. */
function rethrowAsInputError(error: unknown): never {
  throw isServiceError(error, "auth") || isServiceError(error, "refused") ? new InputError(error.message) : error;
}
