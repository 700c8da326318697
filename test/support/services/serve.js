import { expect, onTestFinished } from "vitest";
import { createReply, startListening } from "./server.js";

/** Runs `listen` for the duration of one test, which fails if any request was invalid. */
export async function startService(...fakes) {
  const server = await startListening(...fakes);
  onTestFinished(() => {
    server.close();
    expect(server.violations).toEqual([]);
  });
  return server;
}

/** An error response with `retry-after: 0`, so that the client retries without delay. */
export const createRetryableReply = (status, body = { message: "Try later" }) =>
  createReply(status, body, { "retry-after": "0" });

/** Client options that record each delay in `waits` instead of sleeping. */
export function createFakeSleep() {
  const waits = [];
  return { waits, sleep: async (time) => waits.push(time) };
}
