import { existsSync, readFileSync } from "node:fs";
import { createRequire } from "node:module";
import { dirname, join } from "node:path";
import envPaths from "env-paths";
import { getErrorMessage, InputError } from "../support/errors.js";
import { getPackagePath } from "../support/package.js";
import { toSingleLine } from "../support/text.js";

export interface TemporalSdk {
  activity: typeof import("@temporalio/activity");
  client: typeof import("@temporalio/client");
  envconfig: typeof import("@temporalio/envconfig");
  worker: typeof import("@temporalio/worker");
}

const PEER_PACKAGES = ["@temporalio/worker", "@temporalio/envconfig"];
/** These fail if loaded twice. npm duplicates them if an older envconfig's versions are hoisted in their stead. */
const SINGLETON_PACKAGES = ["@temporalio/common", "@temporalio/proto"];

/** Loads Temporal's SDK, an optional peer dependency because it is large and contains native code. */
export function loadSdk(): TemporalSdk {
  // The data directory survives upgrades, and is shared by npm and pi installations.
  const dataDirectory = envPaths("orchard", { suffix: "" }).data;
  const npmGlobal = join(dirname(process.execPath), process.platform === "win32" ? "." : "../lib");
  const requireModule = [dataDirectory, getPackagePath(), npmGlobal]
    .map((directory) => createRequire(join(directory, "package.json")))
    .find(hasPeers);
  const createSdkError = (reason: string): InputError =>
    new InputError(
      `Lanes on other machines need Temporal's SDK, which ${reason}. Install it with:\n  ${formatInstallCommand(dataDirectory)}`,
    );
  if (!requireModule) throw createSdkError("is not installed");
  try {
    // The worker's own copies, since two versions of the SDK do not mix.
    const requireFromWorker = createRequire(requireModule.resolve("@temporalio/worker"));
    return {
      activity: requireFromWorker("@temporalio/activity"),
      client: requireFromWorker("@temporalio/client"),
      envconfig: requireModule("@temporalio/envconfig"),
      worker: requireModule("@temporalio/worker"),
    };
  } catch (error) {
    throw createSdkError(`does not load (${toSingleLine(getErrorMessage(error))})`);
  }
}

/** Pins the tested versions. A registry's latest envconfig may be older than the other packages. */
function formatInstallCommand(directory: string): string {
  const testedVersions = JSON.parse(readFileSync(getPackagePath("package.json"), "utf8")).devDependencies;
  const packageSpecs = [...PEER_PACKAGES, ...SINGLETON_PACKAGES].map(
    (name) => `"${name}@${testedVersions[name] ?? testedVersions["@temporalio/worker"]}"`,
  );
  return `npm install --prefix "${directory}" ${packageSpecs.join(" ")}`;
}

const hasPeers = (requireModule: NodeJS.Require): boolean =>
  PEER_PACKAGES.every((name) =>
    requireModule.resolve.paths(name)?.some((directory) => existsSync(join(directory, name))),
  );
