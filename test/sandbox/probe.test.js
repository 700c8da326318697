import fs from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { probeSandbox } from "../../src/sandbox/index.ts";
import { getRemedy } from "../../src/sandbox/linux.ts";
import { createTestEnvironment } from "../support/environment.js";
import { requireSandbox } from "../support/programs.js";

test("a working sandbox gives its backend", async () => {
  requireSandbox();
  expect(await probeSandbox(createTestEnvironment().env)).toEqual({
    backend: expect.objectContaining({ canMount: true }),
  });
});

test("without bubblewrap, the error gives the install command and the opt-out", async () => {
  const { env, bin } = createTestEnvironment();
  expect((await probeSandbox({ ...env, PATH: bin })).error).toMatch(
    /not installed.*sudo apt install bubblewrap.*--sandbox danger-full-access/s,
  );
});

test("a bubblewrap that fails is quoted, with the opt-out", async () => {
  const { env, bin } = createTestEnvironment();
  const script = "#!/bin/sh\necho 'bwrap: setting up uid map: Permission denied' >&2\nexit 1\n";
  fs.writeFileSync(join(bin, "bwrap"), script, { mode: 0o755 });
  expect((await probeSandbox(env)).error).toMatch(/uid map: Permission denied\.\n.*--sandbox danger-full-access/s);
});

test.each([
  [undefined, false, /^Install bubblewrap[^\n]*$/],
  [undefined, true, /^Install bubblewrap.*profile bwrap \/usr\/bin\/bwrap .*userns.*apparmor_parser -r/s],
  ["/opt/bwrap", true, /^AppArmor.*profile bwrap \/opt\/bwrap .*userns.*apparmor_parser -r/s],
  ["/opt/bwrap", false, /^Allow user namespaces.*--security-opt seccomp=unconfined/],
])("the remedy for program %s and AppArmor restriction %s", (program, isRestricted, expected) => {
  expect(getRemedy(program, isRestricted)).toMatch(expected);
});
