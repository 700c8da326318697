import { expect, test } from "vitest";
import { createNotification } from "../../extensions/pi/notifications.ts";

const batch = { tasks: { "T-1": { id: "T-1", title: "First" } } };

test.each([
  [{ type: "task.landed", id: "T-1", commit: "abcdef012", verify: "passed" }, "shown"],
  [{ type: "task.landed", id: "T-1", commit: "abcdef012", verify: "earlier" }, "left out"],
  [{ type: "task.stopped", id: "T-1", state: "failed", reason: "Red" }, "judged"],
  [{ type: "task.stopped", id: "T-1", state: "skipped", reason: "Asked" }, "left out"],
  [{ type: "batch.paused", cause: "user", reason: "Asked" }, "left out"],
  [{ type: "batch.paused", cause: "limit", reason: "429", until: 1 }, "shown"],
  [{ type: "batch.paused", cause: "budget", reason: "Spent" }, "judged"],
])("%j is %s", (entry, fate) => {
  const news = createNotification(entry, batch);
  expect(news?.subject ? "judged" : news ? "shown" : "left out").toBe(fate);
});
