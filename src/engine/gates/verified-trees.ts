import { createHash } from "node:crypto";
import { mkdirSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import type { Repo } from "../../git/repo.js";
import { getTreeId } from "../../git/trees.js";
import { readText } from "../../support/files.js";
import type { VerifyRequest, VerifyResult } from "../lane.js";

export type RunVerify = (request: VerifyRequest) => Promise<VerifyResult>;

/**
 * Runs `request` unless its tree has already passed the same commands, in any batch of the repository. Failures are not
 * recorded, because their cause may lie outside the tree.
 */
export async function verifyOnce(repo: Repo, request: VerifyRequest, runVerify: RunVerify): Promise<VerifyResult> {
  const { setup, verify } = request.commands;
  const key = JSON.stringify([await getTreeId(repo, request.commit), setup, verify]);
  const file = join(repo.commonDir, "orch", "verified", createHash("sha256").update(key).digest("hex"));
  const recorded = readText(file);
  if (recorded === "passed" || recorded === "flaky")
    return { kind: "verified", verify: { result: recorded, milliseconds: 0 } };
  const result = await runVerify(request);
  if (result.kind === "verified" && result.verify.result !== "failed") {
    mkdirSync(dirname(file), { recursive: true });
    writeFileSync(file, result.verify.result);
  }
  return result;
}
