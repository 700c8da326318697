import { spawnSync } from "node:child_process";
import fs from "node:fs";
import { join } from "node:path";
import { TestRunner } from "vitest";
import which from "which";

/** For programs that `sudo apt install <name>` does not install. */
const INSTALL_COMMANDS = {
  cargo: "micromamba install -c conda-forge rust",
  rustc: "micromamba install -c conda-forge rust",
  pnpm: "npm install --global pnpm",
  temporal: "micromamba install -c conda-forge temporalio-cli",
  uv: "micromamba install -c conda-forge uv",
};

/** Skips the current test, or fails it if CI is set. */
export function skipForMissingRequirement(requirement, remedy) {
  const message = `requires ${requirement}: ${remedy}`;
  if (process.env.CI) throw new Error(`This test ${message} (tests are not skipped when CI is set)`);
  TestRunner.getCurrentTest().context.skip(message);
}

/**
 * Returns the path of the program `name`, and links it into the PATH of the test `environment`, if one is given.
 * Skips the current test if the program is not installed.
 */
export function requireProgram(name, environment) {
  const path = which.sync(name, { nothrow: true });
  if (!path) skipForMissingRequirement(name, INSTALL_COMMANDS[name] ?? `sudo apt install ${name}`);
  if (environment) fs.symlinkSync(path, join(environment.bin, name));
  return path;
}

const PROBE_ARGUMENTS = ["--ro-bind", "/", "/", "--dev", "/dev", "--unshare-pid", "--proc", "/proc", "true"];
let cachedProbeResult;

function isSandboxAvailable() {
  cachedProbeResult ??= process.platform === "darwin" || spawnSync("bwrap", PROBE_ARGUMENTS).status === 0;
  return cachedProbeResult;
}

/** Skips the current test if the sandbox cannot start. */
export function requireSandbox() {
  if (isSandboxAvailable()) return;
  skipForMissingRequirement("a working bubblewrap", "sudo apt install bubblewrap, then see: orch doctor");
}

/** Keys for orch.config.json that disable the sandbox where it cannot start, except in CI. */
export const getSandboxConfig = () => (process.env.CI || isSandboxAvailable() ? {} : { sandbox: "danger-full-access" });

/** The same as a file, for a test repository that otherwise has no orch.config.json. */
export const getSandboxConfigFiles = () =>
  getSandboxConfig().sandbox ? { "orch.config.json": JSON.stringify(getSandboxConfig()) } : {};
