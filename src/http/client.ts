import { setTimeout as sleep } from "node:timers/promises";
import { getErrorCode } from "../support/errors.js";
import { formatDuration, toSingleLine } from "../support/text.js";
import { formatRequestFailure } from "./describe.js";
import { isServiceError, type RequestFailure, ServiceError } from "./errors.js";
import { fetchResponse, type HttpResponse, ResponseTooLargeError } from "./exchange.js";
import { classifyResponse, type ErrorClassifier } from "./rules.js";

export interface ServiceName {
  /** For messages: "Jira". */
  name: string;
  baseUrl: string;
  headers?: Record<string, string>;
  /** The Authorization header. A function is called before each request, for tokens that expire. */
  authorization: string | (() => Promise<string>);
  /** The credential's source, for authentication errors: "JIRA_EMAIL and JIRA_API_TOKEN". */
  credential: string;
  rule: ErrorClassifier;
}

export interface ClientOptions {
  /** Milliseconds for one request and its complete response. */
  timeout?: number;
  /** The maximum delay before a retry, in milliseconds. A longer rate limit is a `limit` error with `wait` set. */
  maxRetryDelayMs?: number;
  signal?: AbortSignal;
  sleep?: (milliseconds: number) => Promise<unknown>;
}

export type QueryParameters = Record<string, string | number | boolean | undefined>;

export interface HttpRequest {
  method: "GET" | "POST" | "PUT" | "PATCH" | "DELETE";
  /** Appended to the base URL, or an absolute URL on the same origin. */
  path: string;
  query?: QueryParameters;
  body?: unknown;
  /** The request is idempotent, so it may be retried after an `unavailable` error. Defaults to true for GET. */
  repeatable?: boolean;
  /** Error statuses that are returned instead of thrown. A rate limit is still retried. */
  accept?: readonly number[];
  /** The response need not be JSON. */
  text?: boolean;
}

const MAX_ATTEMPTS = 5;
const getBackoffMs = (attempt: number): number => 250 * 2 ** attempt;

/** A JSON API behind one credential. Every failure is a ServiceError. */
export class HttpClient {
  readonly #service: ServiceName;
  readonly #options: ClientOptions;

  constructor(service: ServiceName, options: ClientOptions = {}) {
    this.#service = service;
    this.#options = options;
  }

  async send<T>(request: HttpRequest): Promise<HttpResponse<T>> {
    const repeatable = request.repeatable ?? request.method === "GET";
    for (let attempt = 1; ; attempt++) {
      try {
        return (await this.#sendOnce(request)) as HttpResponse<T>;
      } catch (error) {
        if (!isServiceError(error, "limit") && !(repeatable && isServiceError(error, "unavailable"))) throw error;
        await this.#waitBeforeRetry(error, attempt);
      }
    }
  }

  async get<T>(path: string, query?: QueryParameters): Promise<T> {
    return (await this.send<T>({ method: "GET", path, query })).body;
  }

  /** Like `get`, but undefined for status 404 or 410. */
  async find<T>(path: string, query?: QueryParameters): Promise<T | undefined> {
    const { status, body } = await this.send<T>({ method: "GET", path, query, accept: [404, 410] });
    return status < 400 ? body : undefined;
  }

  /** The body of each page, following `Link: <…>; rel="next"`. */
  async *pages<T>(path: string, query?: QueryParameters): AsyncGenerator<T> {
    const request: HttpRequest = { method: "GET", path, query };
    yield* this.follow(async (next) => {
      const { headers, body } = await this.send<T>(next ? { method: "GET", path: next } : request);
      const link = /<([^<>]*)>[^<]*?\brel="?next\b/.exec(headers.get("link") ?? "")?.[1];
      return [body, link && new URL(link, this.#buildUrl(request)).href];
    });
  }

  /** Paginates by cursor: `readPage` returns a page and the next cursor, which is empty after the last page. */
  async *follow<T>(readPage: (cursor?: string) => Promise<[T, string | null | undefined]>): AsyncGenerator<T> {
    const seenCursors = new Set<string>();
    for (let cursor: string | undefined; ;) {
      const [page, next] = await readPage(cursor);
      yield page;
      if (!next) return;
      if (seenCursors.has(next)) throw this.createServiceError("sent the same page twice, so its list would never end");
      seenCursors.add(next);
      cursor = next;
    }
  }

  /** The body of a response that must have `field`. Throws without it, so that it is not mistaken for an empty list. */
  async expect<T extends object>(field: keyof T, request: HttpRequest): Promise<T> {
    const { body } = await this.send<T | undefined>(request);
    if (!body?.[field]) throw this.createServiceError("sent a reply with no data in it");
    return body;
  }

  /** A query is repeatable; a mutation only if `request.repeatable` is set. */
  async graphql<T>(query: string, variables: object = {}, request: Partial<HttpRequest> = {}): Promise<T> {
    const repeatable = !/^\s*mutation\b/.test(query);
    const graphqlRequest: HttpRequest = {
      method: "POST",
      path: "",
      repeatable,
      body: { query, variables },
      ...request,
    };
    return (await this.expect<{ data: T }>("data", graphqlRequest)).data;
  }

  /**
   * Applies `write` once. `find` returns its existing result, or undefined. `find` is called first, in case an earlier
   * run applied the write, and again after each `unavailable` error from `write`.
   */
  async sendOnce<T>(find: (afterWrite: boolean) => Promise<T | undefined>, write: () => Promise<T>): Promise<T> {
    for (let attempt = 1; ; attempt++) {
      const existing = await find(attempt > 1);
      if (existing !== undefined) return existing;
      try {
        return await write();
      } catch (error) {
        if (!isServiceError(error, "unavailable")) throw error;
        await this.#waitBeforeRetry(error, attempt);
      }
    }
  }

  /** A `refused` error for a response with a success status but an invalid body. */
  createServiceError(description: string): ServiceError {
    return new ServiceError(toSingleLine(`${this.#service.name} ${description}.`), { kind: "refused" });
  }

  async #sendOnce(request: HttpRequest): Promise<HttpResponse> {
    const { timeout = 60_000, signal } = this.#options;
    const { headers, rule: classifyError, authorization: authorizationSource } = this.#service;
    const url = this.#buildUrl(request);
    const authorization = typeof authorizationSource === "string" ? authorizationSource : await authorizationSource();
    const createError = (failure: RequestFailure, status = 0): ServiceError =>
      new ServiceError(
        formatRequestFailure(this.#service, authorization, `${request.method} ${url.pathname}`, failure, status),
        failure,
        status,
      );
    const deadline = AbortSignal.timeout(timeout);
    const response = await fetchResponse(url, {
      method: request.method,
      headers: {
        accept: "application/json",
        "user-agent": "orchard",
        ...(request.body === undefined ? {} : { "content-type": "application/json" }),
        ...headers,
        authorization,
      },
      body: JSON.stringify(request.body),
      signal: signal ? AbortSignal.any([signal, deadline]) : deadline,
    }).catch((error: Error) => {
      signal?.throwIfAborted();
      if (error instanceof ResponseTooLargeError) throw createError({ kind: "refused", detail: error.message });
      const cause = error.message || getErrorCode(error);
      const detail = deadline.aborted
        ? `nothing from ${url.host} in ${formatDuration(timeout)}`
        : `${url.host}: ${cause}`;
      throw createError({ kind: "unavailable", detail });
    });
    const failure = classifyResponse(response, classifyError, request.text);
    if (failure && (failure.kind === "limit" || !request.accept?.includes(response.status)))
      throw createError(failure, response.status);
    return response;
  }

  /** Waits before the next attempt, or throws `error` if the attempt or delay limit is exceeded. */
  async #waitBeforeRetry(error: ServiceError, attempt: number): Promise<void> {
    const {
      maxRetryDelayMs = 120_000,
      signal,
      sleep: wait = (delayMs) => sleep(delayMs, undefined, { signal }),
    } = this.#options;
    const delayMs = error.wait ?? getBackoffMs(attempt);
    if (attempt >= MAX_ATTEMPTS || delayMs > maxRetryDelayMs) throw error;
    await wait(delayMs);
  }

  #buildUrl({ path, query = {} }: HttpRequest): URL {
    const { baseUrl } = this.#service;
    const url = new URL(/^[a-z]+:/i.test(path) ? path : baseUrl + path);
    if (url.origin !== new URL(baseUrl).origin) {
      throw this.createServiceError(
        `points to ${url.origin}, and its credential goes only to ${new URL(baseUrl).origin}`,
      );
    }
    for (const [name, value] of Object.entries(query)) if (value !== undefined) url.searchParams.set(name, `${value}`);
    return url;
  }
}
