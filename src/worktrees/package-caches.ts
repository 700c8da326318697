import { existsSync, mkdirSync } from "node:fs";
import { join } from "node:path";
import { ensureSymlink, getFileStats, listDirectory } from "../support/files.js";
import { getHomeDirectory } from "../support/paths.js";

interface Cache {
  /** The variable that moves it. */
  variable: string;
  /** Its name in Orchard's cache directory. */
  name: string;
  /** Where the user's copy lies if no variable is set: relative to HOME, or with `$CACHE`, to the user's cache directory. */
  userPath?: string;
  /** The entries of the user's copy that stay readable through symlinks: settings, and tools already downloaded. */
  shared?: RegExp;
}

const VERSIONED = /^[^._].*\d/;

const CACHES: Cache[] = [
  { variable: "XDG_CACHE_HOME", name: "xdg" },
  { variable: "npm_config_cache", name: "npm" },
  { variable: "npm_config_devdir", name: "node-gyp" },
  { variable: "pnpm_config_store_dir", name: "pnpm-store" },
  { variable: "pnpm_config_cache_dir", name: "pnpm-cache" },
  { variable: "pnpm_config_state_dir", name: "pnpm-state" },
  { variable: "PNPM_HOME", name: "pnpm-home" },
  { variable: "YARN_GLOBAL_FOLDER", name: "yarn" },
  { variable: "BUN_INSTALL_CACHE_DIR", name: "bun" },
  { variable: "DENO_DIR", name: "deno" },
  { variable: "COREPACK_HOME", name: "corepack" },
  { variable: "UV_CACHE_DIR", name: "uv" },
  { variable: "UV_TOOL_DIR", name: "uv-tools" },
  { variable: "UV_PYTHON_INSTALL_DIR", name: "uv-python", userPath: ".local/share/uv/python", shared: VERSIONED },
  { variable: "PIP_CACHE_DIR", name: "pip" },
  { variable: "POETRY_CACHE_DIR", name: "poetry" },
  { variable: "PRE_COMMIT_HOME", name: "pre-commit" },
  {
    variable: "CARGO_HOME",
    name: "cargo",
    userPath: ".cargo",
    shared: /^(?:bin|config(?:\.toml)?|credentials(?:\.toml)?)$/,
  },
  { variable: "GOPATH", name: "go", userPath: "go", shared: /^bin$/ },
  { variable: "GOMODCACHE", name: "go-modules" },
  { variable: "GOCACHE", name: "go-build" },
  { variable: "GRADLE_USER_HOME", name: "gradle", userPath: ".gradle", shared: /^(?:gradle\.properties|init\..*)$/ },
  { variable: "NUGET_PACKAGES", name: "nuget" },
  { variable: "DOTNET_CLI_HOME", name: "dotnet" },
  { variable: "COMPOSER_CACHE_DIR", name: "composer" },
  { variable: "CCACHE_DIR", name: "ccache" },
  { variable: "SCCACHE_DIR", name: "sccache" },
  { variable: "PLAYWRIGHT_BROWSERS_PATH", name: "playwright", userPath: "$CACHE/ms-playwright", shared: VERSIONED },
];

/** Installed files must be the worktree's own. Through a link to a shared store, an edit would reach other worktrees. */
export const PRIVATE_INSTALL_ENV = {
  pnpm_config_enable_global_virtual_store: "false",
  pnpm_config_package_import_method: "clone-or-copy",
  ...(process.platform === "linux" && { UV_LINK_MODE: "copy" }),
};

const getUserCacheDirectory = (env: NodeJS.ProcessEnv): string =>
  env.XDG_CACHE_HOME ?? join(getHomeDirectory(env), process.platform === "darwin" ? "Library/Caches" : ".cache");

/**
 * Creates `directory`, and returns the variables that point package managers at it. The user's own caches are not
 * writable in the sandbox, because the user's later installs would trust them.
 */
export function createPackageCaches(directory: string, env: NodeJS.ProcessEnv, checkout: string): NodeJS.ProcessEnv {
  mkdirSync(directory, { recursive: true });
  const result: NodeJS.ProcessEnv = {};
  for (const { variable, name, userPath, shared } of CACHES) {
    // For Playwright, "0" means inside node_modules.
    if (env[variable] === "0") continue;
    result[variable] = join(directory, name);
    if (!userPath || !shared) continue;
    const defaultPath = userPath.startsWith("$CACHE/")
      ? join(getUserCacheDirectory(env), userPath.slice("$CACHE/".length))
      : join(getHomeDirectory(env), userPath);
    const userDirectory = env[variable] || defaultPath;
    for (const entry of listDirectory(userDirectory).filter((candidate) => shared.test(candidate)))
      if (!getFileStats(join(directory, name, entry)))
        ensureSymlink(join(userDirectory, entry), join(directory, name, entry));
  }
  const append = (variable: string, option: string): string => [env[variable], option].filter(Boolean).join(" ");
  return {
    ...result,
    NPM_CONFIG_CACHE: undefined,
    // pnpm 10 and earlier read this name, about which npm warns.
    npm_config_store_dir: existsSync(join(checkout, "pnpm-lock.yaml")) ? result.pnpm_config_store_dir : undefined,
    MAVEN_OPTS: append("MAVEN_OPTS", `-Dmaven.repo.local=${join(directory, "maven")}`),
    // Every worktree has the same path in its sandbox, so nothing that is keyed by that path may be shared.
    GRADLE_OPTS: append("GRADLE_OPTS", "-Dorg.gradle.daemon=false"),
    POETRY_VIRTUALENVS_IN_PROJECT: "true",
    PIPENV_VENV_IN_PROJECT: "1",
    UV_PROJECT_ENVIRONMENT: undefined,
    CARGO_TARGET_DIR: undefined,
  };
}
