import type { Repo } from "../../git/repo.js";
import type { JournalEvent } from "../../journal/events.js";
import type { Batch } from "../../journal/state.js";
import type { Mask } from "../../support/secrets.js";
import type { TaskSource } from "../../tasks/source.js";
import type { Task } from "../../tasks/task.js";
import type { BaseHealth } from "../land/base-health.js";
import type { LandingStrategy } from "../landing.js";
import type { Lanes } from "../lane.js";
import type { Settings } from "../settings.js";

/** The state and dependencies of a running batch. */
export interface BatchContext {
  repo: Repo;
  settings: Settings;
  /** The fold of the journal. It changes only through `record`. */
  state: Batch;
  record(event: JournalEvent): void;
  tasks: Map<string, Task>;
  /** Text for the workers' prompts, by task ID. */
  briefs: Record<string, string>;
  source: TaskSource;
  lanes: Lanes;
  landing: LandingStrategy;
  health: BaseHealth;
  mask: Mask;
  sign: boolean;
}
