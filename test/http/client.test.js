import { once } from "node:events";
import { createServer } from "node:http";
import { gzipSync } from "node:zlib";
import { expect, onTestFinished, test } from "vitest";
import { HttpClient } from "../../src/http/client.js";
import { fetchResponse } from "../../src/http/exchange.js";
import { ERROR_CLASSIFIERS } from "../../src/http/rules.js";
import { formatBasicAuthorization } from "../../src/http/settings.js";
import { createFakeSleep, startService } from "../support/services/serve.js";
import { createReply, DROP, HANG } from "../support/services/server.js";

const TOKEN = "a-made-up-token";
const authorization = formatBasicAuthorization("me", TOKEN);

async function createNotesService(options = {}, routes = {}) {
  const notes = [];
  const server = await startService({
    routes: { "GET /api/notes": () => notes, "POST /api/notes": ({ body }) => notes.push(body) && body, ...routes },
  });
  const { waits, sleep } = createFakeSleep();
  const service = { name: "Notes", baseUrl: `${server.url}/api`, authorization, credential: "NOTES_TOKEN" };
  const client = new HttpClient({ ...service, rule: ERROR_CLASSIFIERS.asana }, { sleep, ...options });
  const addNote = async () => (await client.send({ method: "POST", path: "/notes", body: { text: "hi" } })).body;
  return { server, client, notes, waits, add: addNote };
}

test("a read is retried with backoff after a 5xx, a dropped connection or a response that is not JSON", async () => {
  const { server, client, waits } = await createNotesService();
  for (const failure of [createReply(502, "<html>"), DROP, createReply(200, "<html>")]) server.fail("GET", failure);
  expect(await client.get("/notes")).toEqual([]);
  expect(waits).toEqual([500, 1000, 2000]);
});

test("a request fails after five attempts", async () => {
  const { server, client } = await createNotesService();
  server.fail("GET", createReply(500, { message: "Oops" }), { times: 99 });
  await expect(client.get("/notes")).rejects.toThrow("Notes gave no usable answer to GET /api/notes (HTTP 500: Oops)");
  expect(server.requests).toHaveLength(5);
});

test("a silent service times out", async () => {
  const { server, add: addNote } = await createNotesService({ timeout: 50 });
  server.fail("POST", HANG);
  await expect(addNote()).rejects.toMatchObject({
    kind: "unavailable",
    message: expect.stringContaining("nothing from"),
  });
});

test("a write that was rate limited is sent again after Retry-After", async () => {
  const { server, add: addNote, notes, waits } = await createNotesService();
  server.fail("POST", createReply(429, "Slow down", { "retry-after": "7" }));
  await addNote();
  expect([notes.length, waits]).toEqual([1, [7000]]);
});

test("a retry delay above the maximum is an error that states the delay", async () => {
  const { server, client, waits } = await createNotesService();
  server.fail("GET", createReply(429, {}, { "retry-after": "1800" }));
  await expect(client.get("/notes")).rejects.toThrow("Try again in 30m.");
  expect(waits).toEqual([]);
});

test.each([createReply(503, {}), DROP])("a write with an unknown outcome is not retried", async (failure) => {
  const { server, add: addNote, notes } = await createNotesService();
  server.fail("POST", failure, { applied: true });
  await expect(addNote()).rejects.toMatchObject({ kind: "unavailable" });
  expect(notes).toHaveLength(1);
});

test.each([true, false])("`once` writes once, whether or not the failed write happened (%s)", async (applied) => {
  const { server, client, add: addNote, notes } = await createNotesService();
  server.fail("POST", createReply(500, {}), { applied });
  const find = async () => (await client.get("/notes"))[0];
  expect([await client.sendOnce(find, addNote), await client.sendOnce(find, addNote)]).toEqual([
    { text: "hi" },
    { text: "hi" },
  ]);
  expect(notes).toHaveLength(1);
});

test("a refused credential is named, and never quoted", async () => {
  const { server, client } = await createNotesService();
  server.fail("GET", createReply(401, { message: `Bad \u001b[31m${TOKEN} in ${authorization}` }));
  await expect(client.get("/notes")).rejects.toThrow(
    "Notes did not accept the credential (HTTP 401: Bad [secret] in Basic [secret]). Check NOTES_TOKEN.",
  );
});

test("neither a redirect nor a Link leads to another origin", async () => {
  const other = await startService({ routes: {} });
  const { server, client } = await createNotesService();
  server.fail("GET", createReply(307, undefined, { location: `${other.url}/notes` }));
  server.fail("GET", createReply(200, [], { link: `<${other.url}/notes>; rel="next"` }));
  await expect(client.get("/notes")).rejects.toThrow(`redirects to ${other.url}/notes`);
  const pages = client.pages("/notes");
  await pages.next();
  await expect(pages.next()).rejects.toThrow(`points to ${other.url}`);
  expect(other.requests).toEqual([]);
});

test("Link paging reads every page, and stops at a cycle", async () => {
  const formatLinkHeader = (origin, page) =>
    `<${origin}/api/n?page=0>; rel="prev", <${origin}/api/n?page=${page}>; rel="next"`;
  const { client } = await createNotesService(
    {},
    {
      "GET /api/n": ({ origin, query }) =>
        createReply(200, [query.page], { link: formatLinkHeader(origin, Math.min(+query.page + 1, 3)) }),
    },
  );
  const items = [];
  const readPages = async () => {
    for await (const page of client.pages("/n", { page: 1 })) items.push(...page);
  };
  await expect(readPages()).rejects.toThrow("the same page twice");
  expect(items).toEqual(["1", "2", "3"]);
});

test("`find` returns undefined for a 404", async () => {
  const { server, client } = await createNotesService();
  server.fail("GET", createReply(404, { message: "No" }));
  expect(await client.find("/notes")).toBeUndefined();
});

/** Starts a server that calls `handleRequest(response)` for every request, and returns its URL. */
async function startRawServer(handleRequest) {
  const server = createServer((_request, response) => handleRequest(response));
  await once(server.listen(0, "127.0.0.1"), "listening");
  onTestFinished(() => server.close().closeAllConnections());
  return new URL(`http://127.0.0.1:${server.address().port}`);
}

test("a gzip response is read, and rejected if it decompresses past the size limit", async () => {
  const text = "é".repeat(2 ** 20);
  const url = await startRawServer((response) =>
    response.setHeader("content-encoding", "gzip").end(gzipSync(JSON.stringify(text))),
  );
  expect((await fetchResponse(url, {})).body).toBe(text);
  await expect(fetchResponse(url, {}, 2 ** 20)).rejects.toThrow("larger than 1 MB");
});

test("an empty response may be declared as gzip", async () => {
  const url = await startRawServer((response) => response.writeHead(204, { "content-encoding": "gzip" }).end());
  expect(await fetchResponse(url, {})).toMatchObject({ status: 204, body: undefined });
});

test("a stalled or truncated response is an error", async () => {
  const stalledUrl = await startRawServer((response) => response.write("[1,"));
  await expect(fetchResponse(stalledUrl, { signal: AbortSignal.timeout(200) })).rejects.toThrow(/aborted/i);
  const truncatedUrl = await startRawServer((response) => response.write("[1,", () => response.destroy()));
  await expect(fetchResponse(truncatedUrl, {})).rejects.toThrow(/aborted/i);
});

test("an abort ends a request at once", async () => {
  const controller = new AbortController();
  const { server, client } = await createNotesService({ signal: controller.signal });
  server.fail("GET", () => controller.abort(new Error("stopped")) ?? HANG);
  await expect(client.get("/notes")).rejects.toThrow("stopped");
});

test("a write states its length in bytes", async () => {
  const { server, client } = await createNotesService();
  await client.send({ method: "POST", path: "/notes", body: { text: "é" } });
  expect(server.requests[0].headers["content-length"]).toBe("13");
});
