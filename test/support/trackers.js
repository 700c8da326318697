import { openTracker } from "../../src/sources/trackers/index.js";
import { createFakeSleep, startService } from "./services/serve.js";
import { FAKE_TRACKERS } from "./services/trackers.js";

/** Starts a fake tracker on loopback. Each `open` simulates a new process; `env` overrides or unsets variables. */
export async function createTrackerFixture(name, settings) {
  const fake = FAKE_TRACKERS[name](settings);
  const server = await startService(fake);
  const http = createFakeSleep();
  const open = (env, options) => openTracker(name, { env: { ...fake.env(server.url), ...env }, http, ...options });
  const tasks = async (env) => (await open(env).load()).tasks;
  return { fake, server, waits: http.waits, add: fake.add, open, tasks };
}

export const createDraft = (key, fields) => ({
  key,
  title: `Do ${key}`,
  description: `All about ${key}.`,
  criteria: [],
  priority: "medium",
  dependsOn: [],
  ...fields,
});

export const listDependencyIds = (task) => task.dependencies.map(({ id }) => id);
