import { join } from "node:path";
import { expect, test } from "vitest";
import { listProviderFlags } from "../../src/agents/pi/providers.ts";
import { writeHomeFile } from "../support/agents.js";
import { createTestEnvironment } from "../support/environment.js";

test.each([
  ['{ "extensions": ["~/corp.ts"] }', ["corp.ts"]],
  ['\uFEFF{\r\n  // Ours\r\n  "extensions": ["../corp.ts"],\r\n}', ["corp.ts"]],
  ['{ "extensions": ["~/corp.ts", "-../corp.ts"] }', []],
  ['{ "packages": [{ "source": "~/corp.ts", "extensions": [] }, "npm:absent"] }', []],
  ['{ "extensions": "corp.ts", "packages": {} }', []],
  ["", []],
])("pi's settings %j give a worker %j", (settings, files) => {
  const environment = createTestEnvironment();
  writeHomeFile(environment, "corp.ts", "pi.registerProvider()");
  writeHomeFile(environment, "agent/settings.json", settings);
  const flags = files.flatMap((file) => ["-e", join(environment.home, file)]);
  expect(listProviderFlags(join(environment.home, "agent"), environment.home)).toEqual(flags);
});
