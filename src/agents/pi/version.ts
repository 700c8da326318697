import { realpathSync } from "node:fs";
import { dirname, isAbsolute, join } from "node:path";
import isLessThan from "semver/functions/lt.js";
import parseVersion from "semver/functions/parse.js";
import { findProgram } from "../../process/find-program.js";
import { ignoreMissingFile, readText } from "../../support/files.js";

/** The first version that emits `agent_settled`. With an older one, a run would never complete. */
const MIN_VERSION = "0.80.4";

/** An error message if `version` is below the minimum. An invalid `version`, such as that of a fork, is accepted. */
export const getVersionError = (version: string): string | undefined =>
  parseVersion(version) && isLessThan(version, MIN_VERSION)
    ? `version ${version} is too old; Orchard needs ${MIN_VERSION} or later.`
    : undefined;

/** Reads the version from the package that contains `program`, because `pi --version` costs a full startup. */
export function checkInstalledVersion(program: string[], env: NodeJS.ProcessEnv): string | undefined {
  const version = program
    .slice(0, 2)
    .map((argument) => (isAbsolute(argument) ? argument : findProgram(argument, env)))
    .map((path) => path && findPackageVersion(ignoreMissingFile(() => realpathSync(path)) ?? path))
    .find(Boolean);
  return version && getVersionError(version);
}

function findPackageVersion(path: string): string | undefined {
  const directory = dirname(path);
  if (directory === path) return undefined;
  if (!directory.endsWith("pi-coding-agent")) return findPackageVersion(directory);
  return (JSON.parse(readText(join(directory, "package.json")) ?? "{}") as { version?: string }).version;
}
