import {
  isCredentialName,
  isCredentialVariable,
  isDistinctiveSecret,
  isPlaceholder,
  PRIVATE_KEY_PATTERN,
  TOKEN_PATTERN,
  URL_PASSWORD_PATTERN,
} from "./secret-patterns.js";
import { listEmbeddedSecrets, listValueSecrets } from "./secret-values.js";

/** Credentials of trackers, code hosts and Temporal. Orchard uses them itself; no process in a lane gets them. */
export const SERVICE_TOKENS: readonly string[] = [
  "JIRA_API_TOKEN",
  "ASANA_ACCESS_TOKEN",
  "MONDAY_API_TOKEN",
  "LINEAR_API_KEY",
  "GH_TOKEN",
  "GITHUB_TOKEN",
  "GH_ENTERPRISE_TOKEN",
  "GITHUB_ENTERPRISE_TOKEN",
  "GITLAB_TOKEN",
  "GITLAB_ACCESS_TOKEN",
  "AZURE_DEVOPS_PAT",
  "AZURE_DEVOPS_EXT_PAT",
  "TEMPORAL_API_KEY",
  "TEMPORAL_TLS_CLIENT_KEY_DATA",
];

/** Masking a shorter value wherever it occurs would corrupt ordinary words. */
const MIN_SECRET_LENGTH = 8;
const REPLACEMENT = "[secret]";

/** `NAME=`, and what follows it without consuming that: the opening quote or authorization scheme is group 2. */
const ASSIGNMENT_PATTERN = /(?:(?<![\w$])|(?<=\\n))([A-Z][A-Z0-9_]{1,80})=(?!=)(?=((?:\\?["'])?(?:Bearer |Basic )?))/g;
const VALUE_PATTERN = /(?<=["'])[^\n"'`\\]{1,8192}|[^\s"'`\\\0]{1,8192}/y;
/** An expansion, a literal, a call, an index expression or an attribute access. */
const EXPRESSION = /^[$([{<%]|^[A-Za-z_][\w.]*[([]|^[A-Za-z_]+(?:\.[A-Za-z_]+)+[,;)]*$|^[A-Z]+(?:_[A-Z]+)+[,;)]*$/;
/** What precedes a name in the output of `env`, `env -0` and `export -p`, also inside a JSON string. */
const ENVIRONMENT_LINE_PREFIX = /(?:^|[\n\0]|\\n)(declare -x |export )?$/;

export type Mask = (text: string) => string;

const isMaskable = (value: string): boolean => value.length >= MIN_SECRET_LENGTH && !isPlaceholder(value);

/** Replaces `values`, well-known token formats, URL passwords and the values of credential variables in a text. */
export function createMask(values: readonly string[]): Mask {
  const longestFirst = [...new Set(values.flatMap((value) => value.split(/\r?\n/)))]
    .filter(isMaskable)
    .sort((a, b) => b.length - a.length);
  return (text) =>
    maskAssignments(maskFormats(longestFirst.reduce((masked, value) => masked.replaceAll(value, REPLACEMENT), text)));
}

function maskFormats(text: string): string {
  return text
    .replace(TOKEN_PATTERN, REPLACEMENT)
    .replace(PRIVATE_KEY_PATTERN, (match, body) => (body ? REPLACEMENT : match))
    .replace(URL_PASSWORD_PATTERN, (match, prefix, password) =>
      isPlaceholder(password) ? match : prefix + REPLACEMENT,
    );
}

function maskAssignments(text: string): string {
  let masked = "";
  let offset = 0;
  for (const { 0: match, 1: name = "", 2: opening = "", index } of text.matchAll(ASSIGNMENT_PATTERN)) {
    if (index < offset || !isCredentialName(name)) continue;
    const valueIndex = index + match.length + opening.length;
    VALUE_PATTERN.lastIndex = valueIndex;
    const value = VALUE_PATTERN.exec(text)?.[0] ?? "";
    if (!isCredentialVariable(name, value) || isPlaceholder(value) || EXPRESSION.test(value)) continue;
    const prefix = ENVIRONMENT_LINE_PREFIX.exec(text.slice(Math.max(0, index - 16), index));
    const isListing = prefix !== null && (prefix[1] !== undefined || !/["']/.test(opening));
    // Outside environment listings, an assignment may be source code, so its value must resemble a generated secret.
    if (!isListing && !(isDistinctiveSecret(value) && /\d/.test(value))) continue;
    masked += text.slice(offset, valueIndex) + REPLACEMENT;
    offset = valueIndex + value.length;
  }
  return masked + text.slice(offset);
}

/** The values of the credential variables in `env`, and the passwords and tokens inside its other values. */
export function listEnvironmentSecrets(env: NodeJS.ProcessEnv): string[] {
  const secrets = Object.entries(env).flatMap(([name, value = ""]) => [
    ...(SERVICE_TOKENS.includes(name) || isCredentialVariable(name, value) ? listValueSecrets(value) : []),
    ...listEmbeddedSecrets(value),
  ]);
  return [...new Set(secrets)].filter(isMaskable);
}

export const createEnvironmentMask = (env: NodeJS.ProcessEnv): Mask => createMask(listEnvironmentSecrets(env));

/** JSON with every string in it masked. Masking the finished text could miss an escaped value, or break the syntax. */
export const stringifyMasked = (value: unknown, mask: Mask): string =>
  JSON.stringify(value, (_key, item) => (typeof item === "string" ? mask(item) : item));

export const removeServiceTokens = (env: NodeJS.ProcessEnv): NodeJS.ProcessEnv =>
  Object.fromEntries(Object.entries(env).filter(([name]) => !SERVICE_TOKENS.includes(name)));
