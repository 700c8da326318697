import { wrapCommandWithSandboxMacOS } from "@anthropic-ai/sandbox-runtime/dist/sandbox/macos-sandbox-utils.js";
import { parse } from "shell-quote";
import { containsPath } from "../support/paths.js";
import type { SandboxBackend } from "./backend.js";
import { findParentRule, type PathRule, resolveRules } from "./policy.js";

/**
 * Seatbelt, with the profile of sandbox-runtime. Its public API has one global, asynchronous configuration, so this
 * calls the profile generator directly, and package.json pins the exact version.
 */
export const macosBackend: SandboxBackend = {
  canMount: false,
  createWrapper: (getPolicy) => ({
    processCount: 0,
    wrap: (argv, cwd, env) => ({
      argv: ["/usr/bin/sandbox-exec", "-p", createProfile(resolveRules(getPolicy().rules)), ...argv],
      cwd,
      env,
    }),
    parseStartError: (line) =>
      line.startsWith("sandbox-exec: ")
        ? { isMissing: line.startsWith("sandbox-exec: execvp"), message: line.trim() }
        : undefined,
  }),
  getRemedy: () => "macOS sandboxes do not nest. Start Orchard outside any other sandbox.",
};

/** Only the profile is taken from the library's command line, which also sets TMPDIR to a directory that is missing. */
function createProfile(rules: readonly PathRule[]): string {
  const words = parse(
    wrapCommandWithSandboxMacOS({
      command: "true",
      binShell: "/bin/sh",
      needsNetworkRestriction: false,
      allowPty: true,
      allowGitConfig: true,
      // Go programs verify TLS certificates through trustd, and file watchers need FSEvents.
      enableWeakerNetworkIsolation: true,
      allowMachLookup: ["com.apple.FSEvents"],
      ...toSeatbeltConfig(rules),
    }),
  );
  return [words[words.indexOf("-p") + 1], ...listSocketRules(rules)].join("\n");
}

/** Seatbelt checks a connection to a Unix socket as network access, so file rules do not hide one. The last match applies. */
function listSocketRules(rules: readonly PathRule[]): string[] {
  return rules.flatMap((rule) => {
    if (rule.access !== "hidden" && findParentRule(rules, rule)?.access !== "hidden") return [];
    const action = rule.access === "hidden" ? "deny" : "allow";
    return `(${action} network-outbound (remote unix-socket (subpath ${JSON.stringify(rule.path)})))`;
  });
}

type SeatbeltConfig = Pick<Parameters<typeof wrapCommandWithSandboxMacOS>[0], "readConfig" | "writeConfig">;

/**
 * In this profile a write denial overrides every permission below it. A protected directory that contains a writable
 * one therefore cannot be denied, and its writable ancestor loses the permission instead.
 */
export function toSeatbeltConfig(rules: readonly PathRule[]): SeatbeltConfig {
  const listPaths = (selected: readonly PathRule[]): string[] => selected.map(({ path }) => path);
  const writable = rules.filter(({ access }) => access === "write");
  const denied = rules.filter((rule) => rule.access !== "write" && findParentRule(writable, rule));
  const enclosing = denied.filter((rule) => writable.some(({ path }) => containsPath(rule.path, path)));
  const hidden = rules.filter(({ access }) => access === "hidden");
  return {
    readConfig: {
      denyOnly: [],
      literalDenyOnly: listPaths(hidden),
      literalAllowWithinDeny: listPaths(
        rules.filter((rule) => rule.access !== "hidden" && findParentRule(hidden, rule)),
      ),
    },
    writeConfig: {
      allowOnly: ["/dev/null", "/dev/stdout", "/dev/stderr", "/dev/fd", "/dev/tty", "/dev/dtracehelper"],
      literalAllowOnly: listPaths(
        writable.filter((rule) => !enclosing.some(({ path }) => containsPath(rule.path, path))),
      ),
      denyWithinAllow: [],
      literalDenyWithinAllow: listPaths(denied.filter((rule) => !enclosing.includes(rule))),
    },
  };
}
