// Derives the fields that journals of version 0.1.0 lack. The strings are repeated here because they are part of that
// format, and must not change with the displayed text.
import type { LandingKind, TaskState } from "./events.js";

export const deriveLandingKind = (branch: string): LandingKind =>
  branch === "(pull requests)" ? "pull-request" : "branch";

export const deriveTakenOver = ({ state, reason }: { state: TaskState; reason: string }): boolean =>
  state === "blocked" && reason.startsWith("You have taken it over.");
