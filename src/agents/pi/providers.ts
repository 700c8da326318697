import { accessSync, constants, readdirSync, readFileSync, statSync } from "node:fs";
import { basename, join, resolve } from "node:path";
import { parse } from "jsonc-parser";
import { listDirectory, readText } from "../../support/files.js";

interface Settings {
  defaultProvider?: string;
  extensions?: string[];
  packages?: (string | { source: string; extensions?: string[] })[];
}

/** The APIs with which an extension registers a model, or modifies provider requests. */
const PROVIDER_API_PATTERN = /\bregister(?:Provider|VirtualModel)\b|["']before_provider_(?:headers|request)["']/;
const ORCHESTRATOR_PATTERN = /"name":\s*"(?:taskplane|pi-orchard)"/;
const SOURCE_FILE_PATTERN = /(?<!\.d|\.test)\.[cm]?[jt]s$/;
const EXCLUDED_NAME_PATTERN = /^(?:\.|node_modules$|tests?$|examples$|docs$)/;
const MAX_DEPTH = 5;

/**
 * The flags that load the extensions in `configDir` that provide models. Other extensions are not loaded in a
 * worker: they slow its startup, and are written for interactive sessions.
 */
export function listProviderFlags(configDir: string, home: string, model?: string): string[] {
  const settings: Settings = parse(readText(join(configDir, "settings.json")) ?? "") ?? {};
  const resolvePath = (path: string): string => resolve(configDir, path.replace(/^~(?=\/)/, home));
  const extensionEntries = ensureArray(settings.extensions);
  const disabled = extensionEntries.filter((entry) => /^[-!]/.test(entry)).map((entry) => resolvePath(entry.slice(1)));
  const candidates = [
    ...listDirectory(join(configDir, "extensions")).map((name) => join(configDir, "extensions", name)),
    ...extensionEntries.filter((entry) => !/^[-!+]/.test(entry)).map(resolvePath),
    ...ensureArray(settings.packages).flatMap((entry) => {
      const { source, extensions } = typeof entry === "string" ? { source: entry, extensions: undefined } : entry;
      return extensions?.length === 0 ? [] : (getInstallPath(source, configDir) ?? resolvePath(source));
    }),
  ];
  const isEnabled = (path: string): boolean =>
    !disabled.some((disabledPath) => disabledPath === path || disabledPath.startsWith(join(path, "index.")));
  const usesLlama = (model ?? settings.defaultProvider)?.startsWith("llama.cpp");
  return [...listExtensionFlags(candidates.filter(isEnabled)), ...(usesLlama ? ["-e", "builtin:llama.cpp"] : [])];
}

/** pi itself reports settings of the wrong shape. */
const ensureArray = <T>(value: T[] | undefined): T[] => (Array.isArray(value) ? value : []);

export const listExtensionFlags = (paths: string[]): string[] =>
  [...new Set(paths)].filter(providesModels).flatMap((path) => ["-e", path]);

/** Where `pi install` puts a package from npm or git. */
function getInstallPath(source: string, configDir: string): string | undefined {
  const name = /^npm:(@?[^@]+)/.exec(source)?.[1];
  if (name) return join(configDir, "npm", "node_modules", name);
  const gitUrlPattern =
    /^(?:git:(?!\/\/)(?:\w+:\/\/)?|\w+:\/\/)(?:[^@/]+@)?([^/:]+)(?::\d+)?[/:]([^@#]+?)(?:\.git)?\/?(?:[@#].*)?$/;
  const [, host, path] = gitUrlPattern.exec(source) ?? [];
  return host && path ? join(configDir, "git", host, path) : undefined;
}

/** A batch opens many sessions, and a package can be large. */
const providerCache = new Map<string, boolean>();

function providesModels(path: string): boolean {
  const isProvider = providerCache.get(path) ?? (!isOrchestrator(path) && mentionsProvider(path, MAX_DEPTH));
  providerCache.set(path, isProvider);
  return isProvider;
}

const isOrchestrator = (path: string): boolean =>
  [path, join(path, "../..")].some((directory) =>
    ORCHESTRATOR_PATTERN.test(readText(join(directory, "package.json")) ?? ""),
  );

function mentionsProvider(path: string, depth: number): boolean {
  const stats = isReadable(path) ? statSync(path) : undefined;
  if (stats?.isFile())
    return SOURCE_FILE_PATTERN.test(basename(path)) && PROVIDER_API_PATTERN.test(readFileSync(path, "utf8"));
  if (!stats?.isDirectory() || depth === 0) return false;
  return readdirSync(path).some(
    (name) => !EXCLUDED_NAME_PATTERN.test(name) && mentionsProvider(join(path, name), depth - 1),
  );
}

function isReadable(path: string): boolean {
  try {
    accessSync(path, constants.R_OK);
    return true;
  } catch {
    return false;
  }
}
