import { createHash } from "node:crypto";
import { posix } from "node:path";
import { listPathPrefixes } from "../support/paths.js";
import { LOCKFILES } from "./lockfiles.js";

export interface SetupPlan {
  /** Installed dependencies are reused only while this is unchanged. */
  key: string;
  /** Builds again what the setup command builds from the sources, without installing. Empty if it builds nothing. */
  rebuildCommand: string;
}

interface Manifest {
  scripts?: Record<string, string>;
}

/** Files that decide what a package manager installs. */
const INSTALL_INPUT =
  /^(?:package\.json|pnpm-workspace\.yaml|\.pnpmfile\.[cm]js|\.npmrc|\.yarnrc(?:\.yml)?|bunfig\.toml|\.nvmrc|binding\.gyp|pyproject\.toml|setup\.(?:py|cfg)|uv\.toml|\.python-version|(?:.*requirements|constraints).*\.(?:txt|in)|Pipfile(?:\.lock)?|pdm\.lock|pixi\.(?:toml|lock)|Cargo\.toml|go\.mod|Gemfile|.*\.gemspec|composer\.json|mix\.(?:exs|lock)|Podfile(?:\.lock)?|.*\.patch)$/;
/** Settings under which the project's own sources are copied into a dependency directory. */
const COPIES_SOURCES =
  /"injected"\s*:\s*true|inject-?workspace-?packages\s*[:=]\s*true|source = \{ directory =|--no-editable|pip3? install(?![^&;]* -e )[^&;]* \.(?![\w-])/i;
const NODE_INSTALL = /^(npm|pnpm) +(?:ci|i|install|clean-install)(?: +-\S+)*$/;
/** The scripts that an install runs, in order. `run` adds the pre and post scripts of one that exists. */
const LIFECYCLE_STAGES = ["install", "prepublish", "prepare"];

/** `trackedFiles` maps each path to its mode and object ID, and `readFile` gives a tracked file's text. */
export function planSetup(
  command: string,
  trackedFiles: ReadonlyMap<string, string>,
  readFile: (path: string) => string,
): SetupPlan {
  const inputs = [...trackedFiles.keys()].filter((path) => {
    const name = posix.basename(path);
    return Object.hasOwn(LOCKFILES, name) || INSTALL_INPUT.test(name) || /(?:^|\/)requirements\//.test(path);
  });
  const texts = new Map(
    inputs
      .filter((path) => /(?:^|\/)(?:package\.json|\.npmrc|pnpm-workspace\.yaml|uv\.lock)$/.test(path))
      .map((path) => [path, readFile(path)]),
  );
  const manifests = new Map(
    [...texts].flatMap(([path, text]) => (path.endsWith("package.json") ? [[path, parseManifest(text)] as const] : [])),
  );
  const scripts = listWords(command, ".");
  const localPackages: string[] = [];
  for (const [path, manifest] of manifests) {
    const directory = posix.dirname(path);
    scripts.push(
      ...listWords(
        listLifecycleScripts(manifest)
          .map((name) => manifest.scripts?.[name])
          .join(" "),
        directory,
      ),
    );
    for (const [, target = ""] of texts.get(path)?.matchAll(/"(?:file|portal):([^"]+)"/g) ?? [])
      localPackages.push(posix.join(directory, target, "x", ".."));
  }
  const copiesSources = [command, ...texts.values()].some((text) => COPIES_SOURCES.test(text));
  const [selected, packages] = [new Set([...inputs, ...scripts]), new Set(localPackages)];
  const isInput = (path: string): boolean =>
    copiesSources ||
    selected.has(path) ||
    (packages.size > 0 && listPathPrefixes(path).some((prefix) => packages.has(prefix)));
  const hash = createHash("sha256").update(`${command}\0${process.versions.modules}`);
  for (const [path, entry] of trackedFiles) if (isInput(path)) hash.update(`\0${path}\0${entry}`);
  const ignoresScripts = /^\s*ignore-scripts\s*=\s*true/m.test(texts.get(".npmrc") ?? "");
  return {
    key: hash.digest("hex"),
    rebuildCommand: getRebuildCommand(command, ignoresScripts ? new Map() : manifests),
  };
}

/** The words of a shell command, as paths from the repository's root. */
const listWords = (command: string, directory: string): string[] =>
  command.split(/[\s;&|"'=]+/).map((word) => posix.join(directory, word));

function parseManifest(text: string): Manifest {
  try {
    return JSON.parse(text.trim()) ?? {};
  } catch {
    return {};
  }
}

const listLifecycleScripts = ({ scripts = {} }: Manifest): string[] =>
  LIFECYCLE_STAGES.flatMap((stage) => [`pre${stage}`, stage, `post${stage}`]).filter((name) => scripts?.[name]);

/**
 * `npm ci` deletes node_modules, and pnpm skips its scripts when nothing has changed, so each is replaced by the
 * lifecycle scripts that it would run. Any other command runs again as it is.
 */
function getRebuildCommand(command: string, manifests: ReadonlyMap<string, Manifest>): string {
  if (/["'`()|;\n]|\bcd /.test(command)) return command;
  const steps = command.split("&&").flatMap((part) => {
    const manager = NODE_INSTALL.exec(part.trim())?.[1];
    if (!manager) return part.trim();
    return part.includes("--ignore-scripts") ? [] : listLifecycleCommands(manager, manifests);
  });
  return steps.join(" && ");
}

function listLifecycleCommands(manager: string, manifests: ReadonlyMap<string, Manifest>): string[] {
  const listRunnable = ({ scripts }: Manifest): string[] =>
    LIFECYCLE_STAGES.flatMap((stage) =>
      scripts?.[stage] ? stage : [`pre${stage}`, `post${stage}`].filter((name) => scripts?.[name]),
    );
  const nested = new Set(
    [...manifests].flatMap(([path, manifest]) => (path === "package.json" ? [] : listRunnable(manifest))),
  );
  const inWorkspaces = (name: string): string =>
    manager === "npm" ? `npm run ${name} --workspaces --if-present` : `pnpm --recursive --if-present run ${name}`;
  const root = manifests.get("package.json") ?? {};
  const order = listLifecycleScripts({ scripts: Object.fromEntries([...nested].map((name) => [name, name])) });
  return [
    ...(manager === "pnpm" || "workspaces" in root ? order.map(inWorkspaces) : []),
    ...listRunnable(root).map((name) => `${manager} run ${name}`),
  ];
}
