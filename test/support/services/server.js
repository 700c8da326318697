import { once } from "node:events";
import { createServer } from "node:http";
import { text } from "node:stream/consumers";

class Reply {
  constructor(status, body, headers) {
    Object.assign(this, { status, body, headers });
  }
}

/** What a route returns for anything but a 200 with JSON. A string body is sent as it is. */
export const createReply = (status, body, headers = {}) => new Reply(status, body, headers);

/** Faults without a response: DROP closes the connection, and HANG leaves it open. */
export const DROP = Symbol("drop");
export const HANG = Symbol("hang");

/** A request that the real service would reject. Thrown by a route, it fails the test. */
export class BadRequest extends Error {}

export function assertRequest(condition, message) {
  if (!condition) throw new BadRequest(message);
}

/** Asserts that `object` has every key in `required`, and none outside `required` and `optional`. */
export function assertKeys(object, required, optional = []) {
  for (const key of required) assertRequest(object?.[key] !== undefined, `${key} is missing`);
  for (const key of Object.keys(object ?? {}))
    assertRequest([...required, ...optional].includes(key), `${key} is unknown`);
}

/**
 * Serves one or more fakes on a loopback port. A fake is `{ routes, admit?, check? }`:
 * - `routes` maps "GET /tasks/:id" (or "/refs/*rest") to `(request) => body | reply(…)`, where a request is
 *   `{ method, path, params, query, headers, body, origin, line }`. `line` is "METHOD /path", then the name of a GraphQL operation.
 * - `admit(request)` returns a reply that rejects the request, as for an invalid token.
 * - `check(request)` returns the violations of the vendor's schema.
 */
export async function startListening(...fakes) {
  const routes = fakes.flatMap((fake) => Object.entries(fake.routes).map((entry) => compileRoute(fake, ...entry)));
  const [requests, violations, faults] = [[], [], []];

  async function handle(request) {
    const route = routes.find(({ pattern }) => pattern.test(`${request.method} ${request.path}`));
    try {
      assertRequest(route, "there is no such route");
      const params = Object.entries(route.pattern.exec(`${request.method} ${request.path}`).groups ?? {});
      request.params = Object.fromEntries(params.map(([name, value]) => [name, decodeURIComponent(value)]));
      const errors = route.fake.check?.(request) ?? [];
      assertRequest(errors.length === 0, errors.join("; "));
      return route.fake.admit?.(request) ?? (await route.handler(request));
    } catch (error) {
      violations.push(`${request.line}: ${error instanceof BadRequest ? error.message : error.stack}`);
      return createReply(400, { message: error.message });
    }
  }

  async function getResponse(request) {
    const fault = faults.find(({ match, times }) => times > 0 && matches(match, request));
    if (!fault || fault.skip-- > 0) return handle(request);
    fault.times--;
    if (fault.applied) await handle(request);
    return typeof fault.answer === "function" ? fault.answer(request) : fault.answer;
  }

  const server = createServer(async (incoming, outgoing) => {
    const request = await readRequest(incoming, url).catch(() => undefined);
    if (!request) return outgoing.destroy();
    requests.push(request);
    respond(outgoing, await getResponse(request));
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  const url = `http://127.0.0.1:${server.address().port}`;

  return {
    url,
    requests,
    violations,
    /** Lists the requests that satisfy `match`: a substring of `line`, a pattern for it, or a predicate. */
    seen: (match) => requests.filter((request) => matches(match, request)),
    /**
     * Responds to the next `times` matching requests, after the first `skip`, with a reply, DROP, HANG or a function
     * that returns one. With `applied`, the request takes effect first, which simulates a lost response.
     */
    fail(match, answer, { times = 1, skip = 0, applied = false } = {}) {
      faults.push({ match, answer, times, skip, applied });
    },
    close() {
      server.close();
      server.closeAllConnections();
    },
  };
}

function compileRoute(fake, route, handler) {
  const source = route
    .replaceAll(".", "\\.")
    .replace(/:(\w+)/g, "(?<$1>[^/]+)")
    .replace(/\*(\w+)/g, "(?<$1>.+)");
  return { fake, handler, pattern: new RegExp(`^${source}$`, "i") };
}

function matches(match, request) {
  if (typeof match === "function") return match(request);
  return match instanceof RegExp ? match.test(request.line) : request.line.includes(match);
}

async function readRequest(incoming, origin) {
  const { method, headers } = incoming;
  const { pathname: path, searchParams } = new URL(incoming.url, origin);
  const rawBody = await text(incoming);
  const body = headers["content-type"]?.includes("json") ? JSON.parse(rawBody) : rawBody || undefined;
  const operation = /^\s*(?:query|mutation) (\w+)/.exec(body?.query ?? "")?.[1];
  const line = [method, path, operation].filter(Boolean).join(" ");
  return { method, path, query: Object.fromEntries(searchParams), headers, body, origin, line };
}

function respond(outgoing, answer) {
  if (answer === HANG) return;
  if (answer === DROP) return outgoing.destroy();
  const { status, body, headers } =
    answer instanceof Reply ? answer : createReply(answer === undefined ? 204 : 200, answer);
  const isText = typeof body === "string";
  outgoing.writeHead(status, { "content-type": isText ? "text/html" : "application/json", ...headers });
  outgoing.end(isText ? body : JSON.stringify(body));
}
