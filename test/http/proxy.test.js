import { once } from "node:events";
import { createServer } from "node:http";
import { expect, onTestFinished, test, vi } from "vitest";
import { fetchResponse } from "../../src/http/exchange.js";
import { startService } from "../support/services/serve.js";

test("HTTPS_PROXY is asked for a tunnel, sees no token, and its password is in no error", async () => {
  const { host } = new URL((await startService({ routes: {} })).url);
  const connectRequests = [];
  const proxy = createServer().on("connect", ({ url, headers }, socket) => {
    connectRequests.push([url, headers.authorization]);
    socket.end("HTTP/1.1 403 Forbidden\r\n\r\n");
  });
  await once(proxy.listen(0, "127.0.0.1"), "listening");
  onTestFinished(() => proxy.close() && vi.unstubAllEnvs());
  for (const name of ["https_proxy", "no_proxy", "NO_PROXY"]) vi.stubEnv(name, undefined);
  vi.stubEnv("HTTPS_PROXY", `http://user:hunter2@127.0.0.1:${proxy.address().port}`);

  const responsePromise = fetchResponse(new URL(`https://${host}/`), { headers: { authorization: "secret" } });
  await expect(responsePromise).rejects.toThrow("403");
  await expect(responsePromise).rejects.not.toThrow("hunter2");
  expect(connectRequests).toEqual([[host, undefined]]);
});
