import { statSync } from "node:fs";
import { homedir } from "node:os";
import { basename, join } from "node:path";
import { parseEnv } from "node:util";
import type { Repo } from "../git/repo.js";
import { splitNulFields, tryRunGit } from "../git/run.js";
import { readOptionalFile } from "../support/optional-file.js";
import { isCredentialVariable, isDistinctiveSecret, isPlaceholder } from "../support/secret-patterns.js";
import { decodeBasicPassword, listEmbeddedSecrets } from "../support/secret-values.js";
import { listEnvironmentSecrets } from "../support/secrets.js";

const DOTENV_PATH = /(?:^|\/)(?:\.env(?:rc)?(?:[._-][^/]*)?|[^/]+\.env|\.dev\.vars(?:\.[^/]*)?|\.flaskenv|\.secrets)$/;

const CONFIG_PATH = /\.(?:json[c5]?|ya?ml|toml|ini|cfg|cnf|conf|properties|tfvars)$|(?:^|\/)(?:credentials|secrets)$/i;
const KEY_PATH = /(?:^|[/._-])(?:key|token|secret|password)(?:\.txt)?$|\.pem$/i;
const DEPENDENCY_PATH = /(?:^|\/)(?:node_modules|site-packages)\//;
/** Group 1 is a field's name. Groups 2 to 4 are its double-quoted, single-quoted or unquoted value. */
const FIELD_PATTERN =
  /(?<![\w.-])(?=[\w.-]{0,80}(?:key|token|secret|pass|pw|auth|cred|jwt|pat))([\w.-]{1,120})["']?[ \t]*[=:][ \t]*(?:"((?:[^"\\\n]|\\.)*)"|'([^'\n]*)'|([^\s"'{[][^\s,}]*))/gi;
const MAX_FILE_BYTES = 1024 * 1024;

/** The parser of each credential file, by file name. */
const PARSERS: Record<string, (text: string) => string[]> = {
  ".netrc": parseNetrcSecrets,
  ".npmrc": parseIniSecrets,
  ".pypirc": parseIniSecrets,
  ".git-credentials": listEmbeddedSecrets,
};

/** The secret values in the environment, the files `includedPaths`, the git config and the home directory. */
export async function listKnownSecrets(repo: Repo, includedPaths: readonly string[]): Promise<string[]> {
  const homeDirectory = repo.env.HOME ?? homedir();
  const { stdout } = await tryRunGit(repo, ["config", "--list", "-z"]);
  const secrets = [
    ...listEnvironmentSecrets(repo.env),
    ...includedPaths.flatMap((path) => selectParser(path)?.(readSmallFile(join(repo.root, path))) ?? []),
    ...splitNulFields(stdout).flatMap(parseGitConfigSecrets),
    ...Object.entries(PARSERS).flatMap(([name, parseSecrets]) =>
      parseSecrets(readOptionalFile(join(homeDirectory, name))),
    ),
  ];
  return [...new Set(secrets)].filter((secret) => secret !== "" && !isPlaceholder(secret));
}

function selectParser(path: string): ((text: string) => string[]) | undefined {
  if (DOTENV_PATH.test(path)) return parseDotenvSecrets;
  if (Object.hasOwn(PARSERS, basename(path))) return PARSERS[basename(path)];
  if (DEPENDENCY_PATH.test(path)) return undefined;
  if (CONFIG_PATH.test(path)) return parseConfigSecrets;
  return KEY_PATH.test(path) ? parseKeySecrets : undefined;
}

/** The text of `path`, or "" if it is unreadable or larger than MAX_FILE_BYTES. */
function readSmallFile(path: string): string {
  try {
    return statSync(path).size <= MAX_FILE_BYTES ? readOptionalFile(path) : "";
  } catch {
    return "";
  }
}

function parseKeySecrets(text: string): string[] {
  const value = text.trim();
  return /^[!-~]+$/.test(value) && isCredentialVariable("SECRET", value) ? [value] : listEmbeddedSecrets(text);
}

function parseConfigSecrets(text: string): string[] {
  const values = [...text.matchAll(FIELD_PATTERN)].flatMap(([, name = "", doubleQuoted, singleQuoted, unquoted]) => {
    const value = doubleQuoted ?? singleQuoted ?? unquoted ?? "";
    // Data files hold UI text under names such as `password`, and identifiers under `key`.
    const isText = /\s/.test(value) || (/^key$/i.test(name) && !/\d/.test(value));
    return !isText && isCredentialVariable(name, value) ? value : [];
  });
  return [...values, ...listEmbeddedSecrets(text)].filter(isDistinctiveSecret);
}

function parseDotenvSecrets(text: string): string[] {
  return listEnvironmentSecrets(parseEnv(text));
}

/** `entry` is a key, a newline and a value. The key of `url.<base>.insteadOf` holds a URL too. */
function parseGitConfigSecrets(entry: string): string[] {
  const [key = "", value = ""] = entry.split("\n");
  const isCredential = /(?:token|password|pass|secret|apikey)$/.test(key) && isCredentialVariable("PASSWORD", value);
  return [...listEmbeddedSecrets(entry), ...(isCredential ? [value] : [])];
}

function parseNetrcSecrets(text: string): string[] {
  return Array.from(
    text.matchAll(/(?:^|\s)password\s+(?:"((?:[^"\\]|\\.)*)"|(\S+))/g),
    ([, quoted, unquoted = ""]) => quoted?.replace(/\\(.)/g, "$1") ?? unquoted,
  );
}

function parseIniSecrets(text: string): string[] {
  const values = Array.from(
    text.matchAll(/(?:_authToken|_auth|password)[ \t]*[=:][ \t]*["']?([^\s"']+)/gi),
    ([, value = ""]) => value,
  );
  return [...values, ...values.flatMap(decodeBasicPassword), ...listEmbeddedSecrets(text)];
}
