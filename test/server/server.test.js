import { once } from "node:events";
import fs from "node:fs";
import { request } from "node:http";
import { networkInterfaces } from "node:os";
import { text } from "node:stream/consumers";
import { expect, test } from "vitest";
import { WebSocket } from "ws";
import { startDashboard } from "../support/dashboard.js";
import { createScratchRepository, waitUntil } from "../support/environment.js";
import { createEndedEvent, createTaskSummary, recordBatch } from "../support/journal.js";

async function startTestServer(files, options) {
  const repo = createScratchRepository(files, options);
  recordBatch(repo, [createTaskSummary("A-1")], [createEndedEvent(1)]);
  const dashboard = await startDashboard(repo);
  const sendRequest = async (path, { body, ...headers } = {}) => {
    const sent = request({ host: "127.0.0.1", port: dashboard.port, path, headers, method: body ? "POST" : "GET" });
    const [response] = await once(sent.end(body), "response");
    return { status: response.statusCode, headers: response.headers, body: await text(response) };
  };
  const [setCookie] = (await sendRequest(`/${new URL(dashboard.link).search}`)).headers["set-cookie"];
  const authHeaders = { cookie: setCookie.split(";")[0], origin: `http://127.0.0.1:${dashboard.port}` };
  const readFirstMessage = (headers) =>
    new Promise((resolve) => {
      const socket = new WebSocket(`ws://127.0.0.1:${dashboard.port}/live`, { headers });
      socket.on("error", (error) => resolve(error.message));
      socket.on("message", (data) => resolve(JSON.parse(data).type, socket.close()));
    });
  return { repo, ...dashboard, sendRequest, readFirstMessage, authHeaders, setCookie };
}

test("data, actions and the feed need the token, and the bare address says how to get it", async () => {
  const { sendRequest, readFirstMessage, authHeaders, setCookie, repo, link } = await startTestServer();
  const invalidHeaders = { origin: authHeaders.origin, cookie: `${authHeaders.cookie}0` };
  expect(await sendRequest("/")).toMatchObject({ status: 401, body: expect.stringContaining("orch dashboard") });
  expect((await sendRequest("/?token=guess")).status).toBe(401);
  expect((await sendRequest("/api/batches", invalidHeaders)).status).toBe(401);
  expect((await sendRequest("/actions/pause", { ...invalidHeaders, body: '{"args":{}}' })).status).toBe(401);
  expect(await readFirstMessage(invalidHeaders)).toContain("401");

  expect(setCookie).toMatch(/HttpOnly; SameSite=Strict/);
  expect(JSON.parse((await sendRequest("/api/batches", authHeaders)).body)).toMatchObject([
    { state: "finished", tasks: 1 },
  ]);
  expect(await readFirstMessage(authHeaders)).toBe("snapshot");
  expect(repo.read(".git/orch/dashboard-tokens")).not.toContain(new URL(link).searchParams.get("token"));
});

test("another host or origin is refused, even with the token", async () => {
  const { sendRequest, readFirstMessage, authHeaders, port } = await startTestServer();
  const foreign = [
    { origin: "http://site.example" },
    { origin: "http://127.0.0.1:1" },
    { origin: "null" },
    { host: `site.example:${port}`, origin: `http://site.example:${port}` },
    { host: `localhost.site.example:${port}`, origin: `http://localhost.site.example:${port}` },
  ];
  for (const headers of foreign) {
    expect((await sendRequest("/api/batches", { ...authHeaders, ...headers })).status).toBe(403);
    expect((await sendRequest("/actions/pause", { ...authHeaders, ...headers, body: '{"args":{}}' })).status).toBe(403);
    expect(await readFirstMessage({ ...authHeaders, ...headers })).toContain("403");
  }
  expect((await sendRequest("/actions/pause", { cookie: authHeaders.cookie, body: '{"args":{}}' })).status).toBe(403);
  expect(await readFirstMessage({ cookie: authHeaders.cookie })).toContain("403");
});

test.runIf(process.platform === "linux")("it listens on loopback only", async () => {
  const { port } = await startTestServer();
  const hexPort = Number(port).toString(16).toUpperCase().padStart(4, "0");
  const bound = ["tcp", "tcp6"]
    .flatMap((table) =>
      fs.existsSync(`/proc/net/${table}`) ? fs.readFileSync(`/proc/net/${table}`, "utf8").split("\n") : [],
    )
    .map((line) => line.trim().split(/\s+/))
    .filter(([, local, , state]) => local?.endsWith(`:${hexPort}`) && state === "0A")
    .map(([, local]) => local.split(":")[0]);
  const hasV6 = Object.values(networkInterfaces()).some((all) => all.some(({ address }) => address === "::1"));
  expect(bound).toEqual(["0100007F", ...(hasV6 ? ["00000000000000000000000001000000"] : [])]);
});

test("a request can name no other file, command or option", async () => {
  const { sendRequest, authHeaders } = await startTestServer();
  const postAction = (name, body) => sendRequest(`/actions/${name}`, { ...authHeaders, body });
  const refused = [
    await sendRequest("/api/file?task=A-1&name=../../.git/config", authHeaders),
    await sendRequest("/api/transcript?task=../journal", authHeaders),
    await sendRequest("/api/transcript?task=A-1&batch=..", authHeaders),
    await sendRequest("/api/transcript?task=A-1&after=-1", authHeaders),
    await postAction("uninstall", '{"args":{}}'),
    await postAction("run", '{"args":{"targets":["all"],"verifyCmd":"true"}}'),
    await postAction("run", '{"args":{"targets":"all"}}'),
    await postAction("run", '{"args":{"targets":[]}}'),
    await postAction("abort", '{"args":{"hard":"yes"}}'),
    await postAction("integrate", '{"args":{}}'),
    await postAction("pause", "not JSON"),
  ];
  expect(refused.map(({ status }) => status)).toEqual(refused.map(() => 400));
  expect((await sendRequest("/assets/..%2Fcli.js", authHeaders)).status).toBe(404);
});

test("a secret in a task's file is masked", async () => {
  const env = { SHOP_API_KEY: "made-up-key-123" };
  const { sendRequest, authHeaders } = await startTestServer(
    { "tasks/A-1/PROMPT.md": "Use made-up-key-123." },
    { env },
  );
  expect(JSON.parse((await sendRequest("/api/file?task=A-1&name=PROMPT.md", authHeaders)).body)).toEqual({
    text: "Use [secret].",
  });
});

test("a busy or impossible port is bad input, and Ctrl-C is a clean end", async () => {
  const { repo, port, stop } = await startTestServer();
  const busy = await repo.orch("dashboard", "--no-open", "--port", port);
  expect(busy).toMatchObject({ exitCode: 2, stderr: expect.stringMatching(`Port ${port} is already in use.*--port`) });
  expect((await repo.orch("dashboard", "--no-open", "--port", "70000")).exitCode).toBe(2);
  expect((await stop()).exitCode).toBe(0);
});

test.runIf(process.platform === "linux")("it opens the browser at the link that it prints", async () => {
  const repo = createScratchRepository({ "../bin/xdg-open": '#!/bin/sh\necho "$1" > opening && mv opening opened\n' });
  const server = repo.spawn(["dashboard", "--port", "0", "--json"]);
  const [output] = await once(server.stdout, "data");
  await waitUntil(() => repo.has("opened"));
  expect(repo.read("opened").trim()).toBe(JSON.parse(output).link);
});
