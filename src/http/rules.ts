import type { FailureKind, RequestFailure } from "./errors.js";
import type { HttpResponse } from "./exchange.js";

interface GraphQlError {
  message?: string;
  type?: string;
  extensions?: {
    code?: string;
    type?: string;
    status_code?: number;
    retry_in_seconds?: number;
    userPresentableMessage?: string;
  };
}

/** The fields in which the seven services report errors. */
interface ErrorBody {
  errors?: GraphQlError[] | Record<string, string>;
  errorMessages?: string[];
  message?: unknown;
  error?: string;
  error_description?: string;
  error_code?: string;
  error_message?: string;
  error_data?: { retry_in_seconds?: number };
  status_code?: number;
}

/** Classifies a service's nonstandard errors. Omitted fields are derived from the status and Retry-After. */
export type ErrorClassifier = (response: HttpResponse<ErrorBody>) => Partial<RequestFailure> | undefined;

const MONDAY_LIMIT_PATTERN = /concurrency|complexity|(?:rate|field)_?limit/i;

export const ERROR_CLASSIFIERS = {
  jira: ({ headers }) => {
    // If anonymous access is enabled, only this header reports an invalid token.
    if (headers.get("x-seraph-loginreason")?.includes("AUTHENTICAT")) return { kind: "auth" };
    return { wait: getDelayUntilDate(headers.get("x-ratelimit-reset")) };
  },

  asana: () => undefined,

  monday: ({ status, body }) => {
    const errorDetails = [
      { code: body.error_code, status_code: body.status_code, retry_in_seconds: body.error_data?.retry_in_seconds },
      ...listErrors(body).map((error) => error.extensions ?? {}),
    ];
    if (errorDetails.some(({ code }) => code === "DAILY_LIMIT_EXCEEDED"))
      return { kind: "limit", wait: getDelayUntilMidnight() };
    const limitError = errorDetails.find(
      ({ code = "", status_code = status }) => MONDAY_LIMIT_PATTERN.test(code) || status_code === 423,
    );
    if (limitError) return { kind: "limit", wait: parseSecondsAsMs(limitError.retry_in_seconds) };
    const innerStatus = errorDetails.find((detail) => detail.status_code)?.status_code;
    return { kind: classifyStatus(innerStatus ?? status) ?? (body.error_message ? "refused" : undefined) };
  },

  linear: ({ status, headers, body }) => {
    const errorDetails = listErrors(body).map(({ extensions }) => `${extensions?.code} ${extensions?.type}`);
    const hasError = (pattern: RegExp): boolean => errorDetails.some((detail) => pattern.test(detail));
    if (hasError(/authentication/i)) return { kind: "auth" };
    if (hasError(/internal|network error|lock timeout/i)) return { kind: "unavailable" };
    if (status !== 429 && !hasError(/ratelimited/i)) return undefined;
    const exhaustedQuota = headers.get("x-ratelimit-requests-remaining") === "0" ? "requests" : "complexity";
    const reset = headers.get(`x-ratelimit-${exhaustedQuota}-reset`) ?? headers.get("x-ratelimit-requests-reset");
    return { kind: "limit", wait: reset ? getDelayUntil(Number(reset)) : undefined };
  },

  github: ({ status, headers, body }) => {
    if (listErrors(body).some(({ message }) => message?.startsWith("Something went wrong")))
      return { kind: "unavailable" };
    const isRejected =
      status === 403 || status === 429 || listErrors(body).some(({ type }) => /^RATE_LIMIT/.test(`${type}`));
    if (!isRejected) return undefined;
    if (headers.get("x-ratelimit-remaining") === "0") {
      return { kind: "limit", wait: getDelayUntil(Number(headers.get("x-ratelimit-reset")) * 1000) };
    }
    const isForbidden = status === 403 && !/secondary rate/i.test(`${body.message}`);
    return isForbidden ? undefined : { kind: "limit", wait: 60_000 };
  },

  gitlab: ({ headers }) => ({ wait: getDelayUntilDate(headers.get("ratelimit-resettime")) }),

  // The response to an invalid token is the sign-in page, or a redirect to it.
  azure: ({ status }) => (status === 203 || status === 302 ? { kind: "auth", detail: "not signed in" } : undefined),
} satisfies Record<string, ErrorClassifier>;

/** The failure that `response` reports, if any. With `expectsText`, a body that is not JSON is valid. */
export function classifyResponse(
  response: HttpResponse,
  classifyError: ErrorClassifier,
  expectsText = false,
): RequestFailure | undefined {
  const { status, headers } = response;
  const body: ErrorBody = typeof response.body === "object" ? (response.body ?? {}) : {};
  const serviceFailure = classifyError({ status, headers, body });
  const kind =
    serviceFailure?.kind ??
    classifyStatus(status) ??
    (listErrors(body).length > 0 || body.errorMessages?.length ? "refused" : undefined);
  if (!kind) {
    const isMalformed = !expectsText && typeof response.body === "string";
    return isMalformed ? { kind: "unavailable", detail: "the reply is not JSON" } : undefined;
  }
  const retryAfter = headers.get("retry-after");
  const wait =
    parseSecondsAsMs(retryAfter) ??
    getDelayUntilDate(retryAfter) ??
    (kind === "limit" ? serviceFailure?.wait : undefined);
  return { kind, wait, detail: serviceFailure?.detail ?? formatErrorDetail(response, body) };
}

function classifyStatus(status: number): FailureKind | undefined {
  if (status === 401) return "auth";
  if (status === 429) return "limit";
  if (status >= 500 || status === 408) return "unavailable";
  return status >= 300 ? "refused" : undefined;
}

function formatErrorDetail({ status, headers, body: raw }: HttpResponse, body: ErrorBody): string {
  if (status >= 300 && status < 400) return `it redirects to ${headers.get("location")?.split("?")[0]}`;
  if (typeof raw === "string") return raw.trimStart().startsWith("<") ? "" : raw;
  const byField = Array.isArray(body.errors) ? [] : Object.entries(body.errors ?? {});
  return [
    body.message,
    body.error_description ?? body.error ?? body.error_message,
    body.errorMessages,
    listErrors(body).map((error) => error.extensions?.userPresentableMessage ?? error.message ?? error),
    byField.map(([field, message]) => `${field}: ${message}`),
  ]
    .flat()
    .filter(Boolean)
    .map((part) => (typeof part === "string" ? part : JSON.stringify(part)))
    .join("; ");
}

const listErrors = ({ errors }: ErrorBody): GraphQlError[] => (Array.isArray(errors) ? errors.filter(Boolean) : []);

const parseSecondsAsMs = (value: string | number | undefined): number | undefined =>
  /^\d+(\.\d+)?$/.test(`${value}`) ? Number(value) * 1000 : undefined;

const getDelayUntil = (time: number): number | undefined => (time > 0 ? Math.max(0, time - Date.now()) : undefined);

const getDelayUntilDate = (date: string | undefined): number | undefined => getDelayUntil(Date.parse(date ?? ""));

/** Monday counts its daily calls by UTC. */
const getDelayUntilMidnight = (): number | undefined => getDelayUntil(new Date().setUTCHours(24, 0, 0, 0));
