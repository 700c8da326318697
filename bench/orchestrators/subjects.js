// The orchestrators under test. `prepare(scratch, workload, modelUrl)` sets up the scratch environment, and returns the config files to commit.
import fs from "node:fs";
import { join, resolve } from "node:path";
import { createConfigFile } from "../lib/files.js";
import { ORCHARD_EXTENSION } from "../lib/pi.js";
import { PACKAGE } from "../lib/scratch-environment.js";
import { LANES } from "./workloads.js";

export const ORCHARD = {
  name: "Orchard",
  extension: ORCHARD_EXTENSION,
  // Even where a workload has no check of its own, the verify gate runs.
  prepare: (_checkbox, { verify }) => createConfigFile({ lanes: LANES, verify: verify ? `sleep ${verify}` : "true" }),
};

/** In seconds. Its settings screen stops at 1, but its file takes fractions, and its display goes down to this. */
const MIN_POLL_SECONDS = 0.25;

/** An installed Taskplane, with its defaults and with its shortest poll interval. */
export function createPeers(directory) {
  const manifest = join(directory, "package.json");
  const { name, version, pi } = fs.existsSync(manifest) ? JSON.parse(fs.readFileSync(manifest, "utf8")) : {};
  if (name !== "taskplane")
    throw new Error(`${directory} is not an installed Taskplane. Try: $(npm root -g)/taskplane`);
  const createPeer = (setting, monitoring) => ({
    name: `Taskplane ${version}`,
    setting,
    extension: resolve(directory, pi.extensions[0]),
    prepare(scratch, _workload, modelUrl) {
      // It looks for pi, and for its own prompts, among the global packages.
      const globals = join(scratch.home, ".npm-global/lib/node_modules");
      fs.mkdirSync(globals, { recursive: true });
      fs.symlinkSync(resolve(directory), join(globals, "taskplane"));
      fs.symlinkSync(join(PACKAGE, "node_modules/@earendil-works"), join(globals, "@earendil-works"));
      // It asks its registry for updates at each start. The model is no proxy, so that request ends on loopback.
      Object.assign(scratch.env, { HTTPS_PROXY: modelUrl, NO_PROXY: "127.0.0.1", NODE_USE_ENV_PROXY: "1" });
      return createTaskplaneFiles(monitoring);
    },
  });
  return [createPeer("defaults", {}), createPeer(`${MIN_POLL_SECONDS} s poll`, { pollInterval: MIN_POLL_SECONDS })];
}

function createTaskplaneFiles(monitoring) {
  const general = { path: "taskplane-tasks", prefix: "BN", context: "taskplane-tasks/CONTEXT.md" };
  const orchestrator = { orchestrator: { maxLanes: LANES }, monitoring };
  const config = { configVersion: 1, taskRunner: { taskAreas: { general } }, orchestrator };
  return {
    ".pi/taskplane-config.json": JSON.stringify(config),
    ".gitignore": ".worktrees/\n.pi/*\n!.pi/taskplane-config.json\n",
    [general.context]: "# General\n",
  };
}
