import type { Task } from "../tasks/task.js";

const STATES = new Map<string, Task["state"]>([
  ["pending", "open"],
  ["in-progress", "open"],
  ["done", "done"],
  ["completed", "done"],
  // The implementation exists and is waiting for the user's review.
  ["review", "blocked"],
  ["blocked", "blocked"],
  ["deferred", "skipped"],
  ["cancelled", "skipped"],
  ["canceled", "skipped"],
]);

export const STATUS_REMEDY = "Use pending, in-progress, review, done, blocked, deferred or cancelled.";

/** Maps a Task Master or harness status to a state, ignoring case. Returns undefined for an unknown `word`. */
export const parseState = (word: string): Task["state"] | undefined =>
  STATES.get(word.toLowerCase().replace(/[_\s]+/g, "-"));
