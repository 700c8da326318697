import { isCredentialVariable, PRIVATE_KEY_PATTERN, TOKEN_PATTERN, URL_PASSWORD_PATTERN } from "./secret-patterns.js";

/** A token in the position of the user name, as in `https://TOKEN@host`. */
const URL_TOKEN_PATTERN = /https?:\/\/(?=[\w-]{0,255}\d)([\w-]{20,255})(?::(?:x-oauth-basic)?)?@/g;
/** A parameter of a query, a connection string or a command line. */
const PARAMETER_PATTERN =
  /(?:password|(?<=;)pwd|token|secret|api[_-]?key|(?:Account|SharedAccess)Key|(?<=[?&])sig)=([^\s;&,"']{6,})/gi;
const HEADER_PATTERN = /(?:authorization|private-token|api-key)[:=] ?(?:(basic|bearer|token)(?: |%20))?([^\s,"']+)/gi;
const JSON_FIELD_PATTERN = /"([\w-]{1,80})"\s*:\s*"((?:[^"\\]|\\.)+)"/g;

const listCaptures = (text: string, pattern: RegExp, groupIndex: number): string[] =>
  Array.from(text.matchAll(pattern), (match) => match[groupIndex] ?? "");

/** The base64 lines of the `body` that PRIVATE_KEY_PATTERN captures. */
export const splitKeyBody = (body: string): string[] =>
  body.replace(/\\[rn]/g, "\n").match(/[A-Za-z0-9+/=]{16,}/g) ?? [];

/** The secret parts of a credential's `value`: each line without PEM delimiters, or the credential fields of JSON. */
export function listValueSecrets(value: string): string[] {
  const lines = value.split(/\r?\n/).map((line) => line.trim());
  if (!/^\s*\{\s*"/.test(value)) return lines.filter((line) => !/^-----[A-Z ]+-----$/.test(line));
  const fieldValues = [...value.matchAll(JSON_FIELD_PATTERN)].flatMap(([, name = "", text = ""]) =>
    isCredentialVariable(name, text) ? text : [],
  );
  return lines.length === 1 ? [value, ...fieldValues] : fieldValues;
}

/** The credentials inside a configuration value: URL passwords, parameters, HTTP headers, tokens and private keys. */
export function listEmbeddedSecrets(text: string): string[] {
  return [
    ...listCaptures(text, URL_PASSWORD_PATTERN, 2).flatMap((password) => [password, decodePercentEncoding(password)]),
    ...listCaptures(text, URL_TOKEN_PATTERN, 1),
    ...listCaptures(text, PARAMETER_PATTERN, 1).filter((value) => isCredentialVariable("PASSWORD", value)),
    ...[...text.matchAll(HEADER_PATTERN)].flatMap(([, scheme, value = ""]) =>
      scheme?.toLowerCase() === "basic" ? [value, ...decodeBasicPassword(value)] : value,
    ),
    ...listCaptures(text, TOKEN_PATTERN, 0),
    ...listCaptures(text, PRIVATE_KEY_PATTERN, 1).flatMap(splitKeyBody),
  ];
}

/** The password in a base64-encoded `user:password`, or nothing if `encoded` has another format. */
export function decodeBasicPassword(encoded: string): string[] {
  return /^[ -9;-~]*:([ -~]+)$/.exec(Buffer.from(encoded, "base64").toString())?.slice(1) ?? [];
}

function decodePercentEncoding(text: string): string {
  try {
    return decodeURIComponent(text);
  } catch {
    return text;
  }
}
