import { InputError } from "../support/errors.js";

/** Values pasted into a profile or a CI form often end in a space or a carriage return. */
export const readSetting = (env: NodeJS.ProcessEnv, name: string): string | undefined => env[name]?.trim() || undefined;

/** The values of the variables in `descriptions`, which is keyed by name. One InputError lists all that are missing. */
export function requireSettings<Name extends string>(
  service: string,
  env: NodeJS.ProcessEnv,
  descriptions: Record<Name, string>,
): Record<Name, string> {
  const names = Object.keys(descriptions) as Name[];
  const missing = names.filter((name) => !readSetting(env, name));
  if (missing.length > 0) {
    const lines = missing.map((name) => `\n  ${name}: ${descriptions[name]}`).join("");
    throw new InputError(`${service} needs ${missing.join(", ")} in the environment.${lines}`);
  }
  return Object.fromEntries(names.map((name) => [name, readSetting(env, name)])) as Record<Name, string>;
}

/** Returns `token` if it is a valid header value. `name` identifies its source in the error. */
export function validateToken(name: string, token: string): string {
  if (/^[ -~]+$/.test(token)) return token;
  throw new InputError(`${name} holds a line break or a character that no token has. Copy the token again.`);
}

/** The URL in the variable `name`, or else `defaultUrl`, without a trailing slash. */
export function readBaseUrl(env: NodeJS.ProcessEnv, name: string, defaultUrl = ""): string {
  const value = readSetting(env, name) ?? defaultUrl;
  const address = value.includes("://") ? value : `https://${value}`;
  const url = URL.canParse(address) ? new URL(address) : undefined;
  if (!url || !/^https?:$/.test(url.protocol) || url.username || url.password) {
    throw new InputError(`${name} must be a web address with no user name or password, such as https://example.com.`);
  }
  return url.origin + url.pathname.replace(/\/+$/, "");
}

export const formatBasicAuthorization = (user: string, password: string): string =>
  `Basic ${Buffer.from(`${user}:${password}`).toString("base64")}`;
