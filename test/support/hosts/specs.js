import { existsSync } from "node:fs";
import { join } from "node:path";
import { createVendorCheck } from "../services/schemas.js";

/** A fake's `check`, where ORCH_TEST_SPECS has all of these files. docs/pull-requests.md says where they come from. */
export function createSpecValidator(...files) {
  const directory = process.env.ORCH_TEST_SPECS;
  return directory && files.every((file) => existsSync(join(directory, file)))
    ? createVendorCheck(...files)
    : undefined;
}
