export interface DetectedCommands {
  verify?: string;
  setup?: string;
}

/** A project's files, in a directory or in a commit. */
export interface ProjectFiles {
  /** The names in the root directory, and in `TEST_DIRECTORIES`. */
  names: ReadonlySet<string>;
  /** The text of one of `DETECTION_FILES`, or "" if it is missing. */
  readText(name: string): string;
}

export const TEST_DIRECTORIES = ["tests", "test"];
const MAKEFILES = ["GNUmakefile", "Makefile", "makefile"];
const PYTHON_CONFIGS = ["pyproject.toml", "setup.cfg", "tox.ini"];
export const DETECTION_FILES = ["package.json", ...MAKEFILES, ...PYTHON_CONFIGS];

/** Each JavaScript package manager, the lockfiles that mark it, and its install that changes no file. */
const MANAGERS = [
  { name: "pnpm", lockfiles: ["pnpm-lock.yaml"], install: "pnpm install --frozen-lockfile" },
  { name: "yarn", lockfiles: ["yarn.lock"], install: "yarn install --frozen-lockfile" },
  { name: "bun", lockfiles: ["bun.lock", "bun.lockb"], install: "bun install --frozen-lockfile" },
  { name: "npm", lockfiles: ["package-lock.json", "npm-shrinkwrap.json"], install: "npm ci" },
];

/** The verify and setup commands that `files` suggest. With several toolchains, all must pass. */
export function detectCommands(files: ProjectFiles): DetectedCommands {
  const toolchains: DetectedCommands[] = [
    detectJavaScript(files),
    files.names.has("Cargo.toml") ? { verify: "cargo test" } : {},
    files.names.has("go.mod") ? { verify: "go test ./..." } : {},
    detectPython(files),
  ];
  const joinCommands = (key: keyof DetectedCommands): string | undefined =>
    toolchains.flatMap((toolchain) => toolchain[key] ?? []).join(" && ") || undefined;
  const makefile = MAKEFILES.map(files.readText).join("\n");
  const target = ["test", "check"].find((name) => new RegExp(`^${name}\\s*:(?!=)`, "m").test(makefile));
  return { verify: joinCommands("verify") ?? (target && `make ${target}`), setup: joinCommands("setup") };
}

function detectJavaScript({ names, readText }: ProjectFiles): DetectedCommands {
  const json = readText("package.json");
  if (!json) return {};
  let manifest: { scripts?: { test?: string }; packageManager?: string; [key: string]: unknown };
  try {
    manifest = JSON.parse(json.trim()) ?? {};
  } catch {
    // A broken manifest must fail verify, and not switch it off.
    return { verify: "npm test" };
  }
  const locked = MANAGERS.filter(({ lockfiles }) => lockfiles.some((name) => names.has(name)));
  const name = String(manifest.packageManager ?? "").match(/^(pnpm|yarn|bun|npm)@/)?.[1] ?? locked[0]?.name ?? "npm";
  const needsInstall = ["dependencies", "devDependencies", "workspaces"].some(
    (key) => Object.keys(manifest[key] ?? {}).length > 0,
  );
  const unlocked = name === "npm" ? "npm install --no-package-lock" : `${name} install`;
  const hasTests = manifest.scripts?.test && !String(manifest.scripts.test).includes("no test specified");
  return {
    // `bun test` is Bun's own runner, not the script.
    verify: hasTests ? (name === "bun" ? "bun run test" : `${name} test`) : undefined,
    setup: locked.find((manager) => manager.name === name)?.install ?? (needsInstall ? unlocked : undefined),
  };
}

function detectPython({ names, readText }: ProjectFiles): DetectedCommands {
  const isConfigured =
    names.has("pytest.ini") || names.has("conftest.py") || PYTHON_CONFIGS.some((name) => /pytest/.test(readText(name)));
  if (!isConfigured && !names.values().some((name) => /(?:^|\/)test_.*\.py$|_test\.py$/.test(name))) return {};
  if (names.has("uv.lock")) return { verify: "uv run pytest", setup: "uv sync --frozen" };
  if (names.has("poetry.lock")) return { verify: "poetry run pytest", setup: "poetry install" };
  return { verify: "pytest" };
}
