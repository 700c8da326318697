import { expect, test } from "vitest";
import { CallController } from "../../src/remote/worker/call-controller.ts";
import { ReportBuffer } from "../../src/remote/worker/report-buffer.ts";
import { ReportSender } from "../../src/remote/worker/report-sender.ts";
import { resolveWorkerSettings } from "../../src/remote/worker/settings.ts";
import { createEnvironmentMask } from "../../src/support/secrets.ts";

test("a secret split across two writes is masked, even if a report is sent between them", () => {
  const buffer = new ReportBuffer(createEnvironmentMask({ MY_TOKEN: "one-whole-secret" }));
  buffer.add({ output: "first\nit is one-who" });
  expect(buffer.takeBatch()).toEqual([{ output: "first\n" }]);
  buffer.add({ output: "le-secret\nlast" });
  expect(buffer.takeBatch()).toEqual([{ output: "it is [secret]\n" }]);
  buffer.flushOutput({ all: true });
  expect(buffer.takeBatch()).toEqual([{ output: "last" }]);
});

test("lane output is sent in order, in reports below Temporal's payload limit", () => {
  const buffer = new ReportBuffer((text) => text);
  const output = "\u0001".repeat(1_000_000);
  buffer.add({ output });
  buffer.add({ line: { at: 1, role: "worker", type: "text", text: "\u0001".repeat(3_000_000) } });
  buffer.add({ event: { type: "task.iteration" } });
  const reports = [];
  while (buffer.bytes > 0) reports.push(buffer.takeBatch());

  expect(Math.max(...reports.map((items) => JSON.stringify(items).length))).toBeLessThan(1_000_000);
  expect(reports.flatMap((items) => items.map((item) => item.output ?? "")).join("") === output).toBe(true);
  expect(reports.flat().at(-1)).toEqual({ event: { type: "task.iteration" } });
});

test("a checkpoint whose push failed is reported with the push that succeeds", async () => {
  const pushes = [() => Promise.reject(new Error("unreachable")), async () => ({ work: "carrier" })];
  const transport = { push: () => pushes.shift()(), send: async () => true };
  const sender = new ReportSender({ id: "l", timeout: 60_000 }, { machine: "a" }, transport, (text) => text);
  const checkpoint = { event: { type: "task.checkpoint", commit: "c", base: "b" } };
  const finishReport = async () => (await sender.finish(new AbortController().signal)).reports.at(-1);
  sender.unpushedCommits.work = "c";
  sender.add(checkpoint);

  expect((await finishReport()).items.map(({ event }) => event.type)).toEqual(["notice"]);
  expect(await finishReport()).toMatchObject({ fetch: { work: "carrier" }, items: [checkpoint] });
  sender.close();
});

test("a message is delivered once, despite duplicate or reordered control updates", () => {
  const createControlState = (version, deliveredCount, messages) => ({
    lease: "l",
    call: 1,
    version,
    deliveredCount,
    messages,
    wrapUp: false,
  });
  const controller = new CallController(createControlState(1, 0, ["a"]), { add() {} });
  controller.channel.emit({ type: "task.heard", count: 1 });
  controller.updateControl(createControlState(2, 0, ["a", "b"]));
  expect(controller.channel.getControlState().messages).toEqual(["b"]);
  controller.updateControl(createControlState(4, 1, ["b", "c", "d"]));
  controller.updateControl(createControlState(3, 1, ["b", "c"]));
  expect(controller.channel.getControlState().messages).toEqual(["b", "c", "d"]);
});

test("a worker uses its own programs, and another agent only where the user named none", () => {
  const pi = { agent: "pi", program: ["/on/the/laptop/pi"] };
  const settings = { agents: { worker: pi, reviewer: pi, merger: pi } };
  const { agents } = resolveWorkerSettings({ settings, autoDetectedRoles: ["worker"] }, (name) => name === "codex");
  expect(agents).toEqual({ worker: { agent: "codex" }, reviewer: { agent: "pi" }, merger: { agent: "pi" } });
});
