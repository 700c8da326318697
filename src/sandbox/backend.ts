import type { CommandWrapper } from "../process/start.js";
import type { SandboxPolicy } from "./policy.js";

/** The sandbox of one operating system. */
export interface SandboxBackend {
  /** Whether a directory can appear at another path, as `PathRule.source` requires. */
  canMount: boolean;
  /** `getPolicy` is called for each process, because paths appear and disappear while a batch runs. */
  createWrapper(getPolicy: () => SandboxPolicy): CommandWrapper;
  /** The steps that make the sandbox start, after it has failed to. */
  getRemedy(): string;
}
