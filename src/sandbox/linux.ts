import { dirname } from "node:path";
import { readText } from "../support/files.js";
import { containsPath } from "../support/paths.js";
import type { SandboxBackend } from "./backend.js";
import { findParentRule, type ResolvedRule, resolveRules, type SandboxPolicy } from "./policy.js";

/** Root keeps what package managers and archivers need. With CAP_SYS_ADMIN it could undo the mounts. */
const ROOT_CAPABILITIES = [
  "CHOWN",
  "DAC_OVERRIDE",
  "FOWNER",
  "FSETID",
  "KILL",
  "NET_BIND_SERVICE",
  "SETFCAP",
  "SETGID",
  "SETUID",
];

/** bubblewrap, where `program` is the path of `bwrap`, or undefined if it is not installed. */
export function createLinuxBackend(program: string | undefined): SandboxBackend {
  return {
    canMount: true,
    createWrapper: (getPolicy) => ({
      // The monitor outside the PID namespace, and the init process inside it.
      processCount: 2,
      wrap: (argv, cwd, env) => ({
        argv: [program ?? "bwrap", ...listArguments(getPolicy()), "--chdir", cwd, "--", ...argv],
        cwd: "/",
        env,
      }),
      parseStartError: (line) =>
        line.startsWith("bwrap: ") ? { isMissing: line.startsWith("bwrap: execvp "), message: line.trim() } : undefined,
    }),
    getRemedy: () =>
      getRemedy(program, readText("/proc/sys/kernel/apparmor_restrict_unprivileged_userns")?.trim() === "1"),
  };
}

/** `--die-with-parent` is omitted: with it, SIGTERM kills the command before its signal handler finishes. */
function listArguments({ rules, emptyFile }: SandboxPolicy): string[] {
  const mounts = pinAncestors(dropShadowedRules(resolveRules(rules)));
  const capabilities = ["--cap-drop", "ALL", ...ROOT_CAPABILITIES.flatMap((name) => ["--cap-add", `CAP_${name}`])];
  return [
    ...["--ro-bind", "/", "/", "--dev", "/dev", "--unshare-pid", "--proc", "/proc"],
    ...(process.getuid?.() === 0 ? capabilities : []),
    ...mounts.flatMap((rule) => listMountArguments(rule, emptyFile)),
    // A hidden directory becomes read-only last, after the mount points inside it exist.
    ...mounts.flatMap(({ path, access, isDirectory }) =>
      access === "hidden" && isDirectory ? ["--remount-ro", path] : [],
    ),
  ];
}

function listMountArguments({ path, source = path, access, isDirectory }: ResolvedRule, emptyFile: string): string[] {
  if (access === "hidden") return isDirectory ? ["--tmpfs", path] : ["--ro-bind", emptyFile, path];
  if (access === "read") return ["--ro-bind", source, path];
  return [containsPath("/dev", source) ? "--dev-bind" : "--bind", source, path];
}

/** A host path below a mount of another directory is already invisible, and hiding it would create a mount point. */
const dropShadowedRules = (rules: ResolvedRule[]): ResolvedRule[] =>
  rules.filter((rule) => rule.access !== "hidden" || findParentRule(rules, rule)?.source === undefined);

/** A mount point cannot be renamed, so these mounts keep a protected path from moving with a writable ancestor. */
function pinAncestors(rules: ResolvedRule[]): ResolvedRule[] {
  const ancestors = new Set<string>();
  for (const rule of rules) {
    const parent = findParentRule(rules, rule);
    if (parent?.access !== "write" || parent.source !== undefined) continue;
    for (let path = dirname(rule.path); path !== parent.path; path = dirname(path)) ancestors.add(path);
  }
  const pins = [...ancestors].map((path): ResolvedRule => ({ path, access: "write", isDirectory: true }));
  return [...rules, ...pins].sort((a, b) => a.path.length - b.path.length);
}

export function getRemedy(program: string | undefined, isRestrictedByAppArmor: boolean): string {
  const profile = `abi <abi/4.0>, profile bwrap ${program ?? "/usr/bin/bwrap"} flags=(unconfined) { userns, }`;
  const steps = [
    !program &&
      "Install bubblewrap: sudo apt install bubblewrap (Fedora: sudo dnf install bubblewrap; Arch: sudo pacman -S bubblewrap)",
    isRestrictedByAppArmor &&
      `AppArmor restricts user namespaces here. Allow them for bubblewrap:\n  echo '${profile}' | sudo tee /etc/apparmor.d/bwrap\n  sudo apparmor_parser -r /etc/apparmor.d/bwrap`,
  ].filter(Boolean);
  return (
    steps.join("\n") ||
    "Allow user namespaces: sudo sysctl user.max_user_namespaces=15000. Start a Docker container with: --security-opt seccomp=unconfined --security-opt apparmor=unconfined --security-opt systempaths=unconfined. On Ubuntu 24.04 or later, give bwrap an AppArmor profile with the userns rule."
  );
}
