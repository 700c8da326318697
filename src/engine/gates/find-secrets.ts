import {
  isDistinctiveSecret,
  isPlaceholder,
  PRIVATE_KEY_PATTERN,
  TOKEN_PATTERN,
  URL_PASSWORD_PATTERN,
} from "../../support/secret-patterns.js";
import { splitKeyBody } from "../../support/secret-values.js";
import type { RuleMatch } from "./secretlint.js";

export interface SecretFinding {
  /** One line of text that identifies the secret across files and versions. */
  value: string;
  /** The kind of secret, for messages. */
  description: string;
  lineNumber: number;
}

type SecretMatch = Omit<SecretFinding, "lineNumber"> & { index: number };

/** Loopback, a container's name, or a domain that is reserved for documentation. */
const LOCAL_HOST = /^@(?:[\w-]+|127\.0\.0\.1|0\.0\.0\.0|\[::1\]|(?:[\w-]+\.)*example\.(?:com|org|net))(?![\w.-])/;

export const loadSecretlint = (): Promise<typeof import("./secretlint.js")> => import("./secretlint.js");

/** The text of `blob`: UTF-16 if it starts with that byte order mark, and otherwise UTF-8. */
export function decodeBlob(blob: Buffer): string {
  const byteOrderMark = blob.toString("hex", 0, 2);
  const encoding = { fffe: "utf-16le", feff: "utf-16be" }[byteOrderMark];
  return encoding ? new TextDecoder(encoding).decode(blob) : blob.toString();
}

/** Every secret in `blob`: the `knownValues`, well-known token formats, private keys and secretlint's matches. */
export async function findSecrets(
  path: string,
  blob: Buffer,
  knownValues: readonly string[],
): Promise<SecretFinding[]> {
  const { findRuleMatches } = await loadSecretlint();
  const findings: SecretFinding[][] = [];
  for (const text of listTextViews(blob)) {
    const matches = [
      ...findKnownValues(text, knownValues),
      ...Array.from(text.matchAll(TOKEN_PATTERN), ({ 0: value, index }) => ({ value, index, description: "a token" })),
      ...findPrivateKeys(text),
      ...(await findRuleMatches(path, text)).flatMap(convertRuleMatch),
    ];
    findings.push(addLineNumbers(text, matches));
  }
  return findings.flat();
}

/** Without its NUL bytes, UTF-16 text at any offset of a binary file reads as ASCII. */
function listTextViews(blob: Buffer): string[] {
  const text = decodeBlob(blob);
  if (!text.includes("\0")) return [text];
  const bytes = Buffer.allocUnsafe(blob.length);
  let length = 0;
  for (let index = 0; index < blob.length; index++) {
    const byte = blob[index] ?? 0;
    // Two consecutive NUL bytes terminate a string, so one of them stays as a separator.
    if (byte !== 0 || (blob[index - 1] === 0 && bytes[length - 1] !== 0)) bytes[length++] = byte;
  }
  return [blob.toString(), bytes.toString("utf8", 0, length)];
}

function findKnownValues(text: string, knownValues: readonly string[]): SecretMatch[] {
  const description = "the value of a credential from the environment or a configuration file";
  return knownValues
    .map((value) => ({ value, description, index: text.indexOf(value) }))
    .filter(({ index }) => index >= 0);
}

/** Each line of a key is a finding, because keys of one type share their first line. A header in a string is no key. */
function findPrivateKeys(text: string): SecretMatch[] {
  return [...text.matchAll(PRIVATE_KEY_PATTERN)].flatMap(({ 0: match, 1: body = "", index }) => {
    const endsLine = /^[\r\n]?$/.test(text.charAt(index + match.length));
    const values = body ? splitKeyBody(body) : endsLine ? match.split(/\r?\n/, 1) : [];
    return values.map((value) => ({ value, index, description: "a private key" }));
  });
}

/** Excludes placeholders, and the simple passwords of local services. A URL is identified by its password. */
function convertRuleMatch({ kind, value, index }: RuleMatch): SecretMatch[] {
  const [url] = value.matchAll(URL_PASSWORD_PATTERN);
  if (!url) return isPlaceholder(value) ? [] : [{ value, index, description: `a credential of the type "${kind}"` }];
  const password = url[2] ?? "";
  const isLocal = LOCAL_HOST.test(value.slice(url.index + url[0].length));
  const isSecret = isLocal ? isDistinctiveSecret(password) && /\d/.test(password) : !isPlaceholder(password);
  return isSecret ? [{ value: `:${password}@`, index, description: "a password in a URL" }] : [];
}

function addLineNumbers(text: string, matches: readonly SecretMatch[]): SecretFinding[] {
  let lineNumber = 1;
  let lineEnd = text.indexOf("\n");
  return matches
    .toSorted((a, b) => a.index - b.index)
    .map(({ value, description, index }) => {
      for (; lineEnd >= 0 && lineEnd < index; lineEnd = text.indexOf("\n", lineEnd + 1)) lineNumber++;
      return { value, description, lineNumber };
    });
}
