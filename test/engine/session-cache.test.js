import fs from "node:fs";
import { join } from "node:path";
import { expect, test, vi } from "vitest";
import { renewSession } from "../../src/engine/lane/session-cache.ts";
import { createTestEnvironment } from "../support/environment.js";

test.each([
  ["README.md", true],
  ["AGENTS.md", false],
])("if %s changes during session renewal, session reuse is %s", async (name, isReused) => {
  const { home } = createTestEnvironment();
  const renew = async () => {
    fs.writeFileSync(join(home, name), "Another task's\n");
    return true;
  };
  const session = { renew, discard: vi.fn() };
  expect(await renewSession(session, home)).toBe(isReused ? session : undefined);
  expect(session.discard).toHaveBeenCalledTimes(isReused ? 0 : 1);
});
