/** Credentials that are recognizable by their format alone. Every quantifier is bounded, so a search is linear. */
export const TOKEN_PATTERN = new RegExp(
  [
    // Binary formats store strings without separators, so only a prefix that can end a word requires a word boundary.
    "(?:gh[pour]|\\bghs)_[A-Za-z0-9]{36,255}",
    "github_pat_\\w{50,255}",
    "glpat-[\\w-]{20,255}",
    "\\bsk-(?:ant|proj)-[\\w-]{30,255}",
    "\\bsk-or-v1-[0-9a-f]{64}",
    "\\bsk-[A-Za-z0-9]{40,255}",
    "\\b[sr]k_live_[A-Za-z0-9]{20,255}",
    "\\b(?:AKIA|ASIA)(?!\\w{9}EXAMPLE)[A-Z0-9]{16}\\b",
    "\\bAIza[\\w-]{35}",
    "xox[baprs]-[\\w-]{20,255}",
    "\\bnpm_[A-Za-z0-9]{36}",
    "lin_api_[A-Za-z0-9]{40}",
    "\\bpypi-AgE[\\w-]{50,500}",
    "\\bhf_[A-Za-z]{34}\\b",
    "\\bgsk_[A-Za-z0-9]{52}\\b",
    "hooks\\.slack\\.com/services/T\\w{8,12}/B\\w{8,12}/(?!X{24})\\w{24}",
  ].join("|"),
  "g",
);

/** A PEM private key header. Group 1 holds the base64 lines after it, also when they are in string literals. */
export const PRIVATE_KEY_PATTERN =
  /-----BEGIN [A-Z ]{0,20}PRIVATE KEY(?: BLOCK)?-----(?:\s{1,80}(?:Proc-Type|DEK-Info|Version|Comment): [^\n\\]{1,100}){0,4}((?:(?:[\s"',]|\\[rn]|(?<=["'] ?)\+){1,80}[A-Za-z0-9+/=]{16,8192}(?![\w(.])){0,200})/g;

/** Group 1 is `://user:`, and group 2 the password. A port followed by a query or a list is not a password. */
export const URL_PASSWORD_PATTERN = /(:\/\/[^\s:/"'`<>]{0,256}:)(?!\d{1,5}[?#,;])([^\s/"'`\\]{1,1024})(?=@[\w[$%{<])/g;

const CREDENTIAL_WORD =
  /(?:TOKEN|SECRETS?|PASSWORD|PASSWD|PASSPHRASE|(?:^|_)(?:PAT|CREDENTIALS?|CREDS)|(?:API|ACCESS|PRIVATE|SECRET)_?KEYS?)\d*(?:_|$)/;
/** These words have other meanings too, so they count only at the end of a name. */
const CREDENTIAL_SUFFIX =
  /(?:(?:^|_)(?:KEY|PASS|AUTH|AUTHORIZATION|JWT|BEARER)|_(?:PWD|PW|COOKIE|AUTH_CONFIG|AUTH_HEADER)|^(?:SSH|DB|PG|SMTP)PASS)(?:_?\d+|_(?:DATA|BASE64|B64|PEM|JSON|PROD|PRODUCTION|STAGING|DEV|TEST|LIVE))?$/;
/** Names of a credential's location or attributes. */
const METADATA_SUFFIX =
  /_(?:FILE|PATH|DIR|URL|URI|NAME|ENDPOINT|HOST|REGION|ARN|TYPE|MODE|TTL|TTL_MS|EXPIRY|EXPIRES_IN|EXPIRATION|LIFETIME|TIMEOUT|LIMIT|LENGTH|COUNT|BUDGET|ENABLED|PREFIX|ALGORITHM|ISSUER|AUDIENCE|STORE|BACKEND|PROVIDER|HELPER|COMMAND|FILE_DESCRIPTOR|(?<!(?:ACCESS_KEY|SECRET)_)ID)$/;
const NON_SECRET_KEY =
  /(?:^|_)(?:PUBLIC|PUB|PUBLISHABLE|ANON|SITE|CACHE|SORT|PARTITION|FOREIGN|IDEMPOTENCY|PROJECT|TEAM|ISSUE|SPACE|ROUTING|HOST)_?KEY|^GIT_CONFIG_KEY_|^GPG_KEY$|^STARSHIP_SESSION_KEY$|^(?:VITE|REACT_APP)_|(?:^|_)PUBLIC_/;

const PATH_VALUE = /^(?:(?:~|\.{1,2})\/|[A-Za-z]:\\|\/(?:[a-z][a-z0-9._-]+|Users|Volumes|Library)(?:\/|$))/;
const FLAG_VALUE = /^(?:\d{0,5}|true|false|yes|no|on|off|none|null|undefined)$/i;
const PUBLIC_KEY_VALUE = /^(?:ssh-(?:rsa|ed25519) |ecdsa-sha2-|pk_(?:live|test)_|-----BEGIN (?:[A-Z]+ )?PUBLIC KEY)/;

/** Whether a variable or field called `name` that holds `value` is a credential. */
export function isCredentialVariable(name: string, value: string): boolean {
  return isCredentialName(name) && !FLAG_VALUE.test(value) && !PATH_VALUE.test(value) && !PUBLIC_KEY_VALUE.test(value);
}

export function isCredentialName(name: string): boolean {
  const upperName = name
    .replace(/([a-z])([A-Z])/g, "$1_$2")
    .replace(/\W/g, "_")
    .toUpperCase();
  if (METADATA_SUFFIX.test(upperName)) return false;
  return CREDENTIAL_WORD.test(upperName) || (CREDENTIAL_SUFFIX.test(upperName) && !NON_SECRET_KEY.test(upperName));
}

const DEFAULT_PASSWORD =
  /^(?:(?:my|db|dev|test|root|user|super|top)?[_-]?(?:password|passwd|pass|pwd|pw|secret|token)|postgres(?:ql)?|mysql|mariadb|mongo(?:db)?|redis|rabbitmq|minioadmin|root|admin|guest|user|test(?:ing)?|local(?:host)?|development|production|x-oauth-basic)(?:1|123|1234)?$/i;
const PLACEHOLDER =
  /^(?:\$[A-Z_][A-Z0-9_]*|\$[a-z_]+|<.*>|\[.*\]|%\w+%?|\*+)$|(?:\.{3}|…)$|^["']?(?:[$#%]?\{|[$%]\()|\$\{|(?:^|[\W_])(?:your|placeholder|redacted|(?:change|replace)[_-]?(?:me|this))(?:[\W_]|$)|(?:^|[_-])x{4,}$/i;

/** Whether `value` is a variable reference, a documentation placeholder or a well-known default password. */
export const isPlaceholder = (value: string): boolean => DEFAULT_PASSWORD.test(value) || PLACEHOLDER.test(value);

/** Whether `value` is unlikely to occur in source code by coincidence. */
export function isDistinctiveSecret(value: string): boolean {
  const isMixed = /[A-Za-z]/.test(value) && /[^A-Za-z\s._-]/.test(value);
  return value.length >= (isMixed ? 10 : 16) && !isPlaceholder(value);
}
