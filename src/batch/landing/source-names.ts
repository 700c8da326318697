import { TRACKERS } from "../../sources/trackers/index.js";

/** The valid values of `source` in an entry of the blocked-task file. */
export const SOURCE_NAMES: readonly string[] = ["folders", "taskmaster", "docs", "harness", ...TRACKERS];
