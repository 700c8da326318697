import { listChanges, type TreeChange } from "../../git/objects.js";
import type { Repo } from "../../git/repo.js";
import type { Gate, VerifyRecord } from "../../journal/events.js";
import { formatList } from "../../support/text.js";
import { TaskStopError } from "../errors.js";
import type { VerificationFailure, VerificationResult } from "../landing.js";
import type { TaskStop } from "../outcome.js";
import { resolveCommands } from "../project-commands.js";
import type { Settings } from "../settings.js";
import { findCheckChanges, runCheckGates } from "./checks/index.js";
import { type RunVerify, verifyOnce } from "./verified-trees.js";

export interface VerifyGatesRequest {
  commit: string;
  /** The commit whose checks `commit` may not weaken. */
  parent: string;
  /** What the commit is, for the log. */
  label: string;
  /** Selects the changes from `parent` that may have weakened the checks. */
  isSubject(change: TreeChange): boolean;
  /** The test files whose removal a reviewer has approved by name. */
  approvedRemovals?: readonly string[];
  waived?: readonly Gate[];
  onVerified?(record: VerifyRecord): void;
}

/** The gates that run the project's checks, for every commit that reaches a branch: verify, and then the base's checks. */
export async function runVerifyGates(
  { repo, settings }: { repo: Repo; settings: Settings },
  request: VerifyGatesRequest,
  runVerify: RunVerify,
): Promise<VerificationResult | TaskStop> {
  const { commit, parent, label, approvedRemovals = [], waived = [] } = request;
  const [baseCommands, current] = await Promise.all([
    resolveCommands(repo, settings, parent),
    resolveCommands(repo, settings, commit, null),
  ]);
  const { setup } = current;
  const verify = current.verify ?? baseCommands.verify;
  if (!verify) return { kind: "verified", verify: "none" };
  if (waived.includes("verify") || waived.includes("red-base")) return { kind: "verified", verify: "accepted" };

  const analysis = listChanges(repo, parent, commit).then((changes) =>
    findCheckChanges(repo, {
      base: parent,
      commit,
      changes: changes.filter(request.isSubject),
      verify: baseCommands.verify,
    }),
  );
  // It is awaited only if verify passes.
  analysis.catch(() => {});
  const result = await verifyOnce(repo, { commit, commands: { setup, verify }, label }, runVerify);
  if (result.kind !== "verified") return result;
  request.onVerified?.(result.verify);
  if (result.verify.result === "failed")
    return { kind: "rejected", gate: "verify", output: result.verify.output ?? "", paths: [] };

  const baseVerify = baseCommands.verify;
  const steps = verify.split(" && ");
  const checkRequest = {
    commit,
    checkChanges: await analysis,
    approvedPaths: approvedRemovals,
    isCommandChanged: baseVerify?.split(" && ").some((step) => !steps.includes(step)) ?? false,
    waivedGates: waived,
  };
  const failure =
    baseVerify &&
    (await runCheckGates(repo, checkRequest, async (variant, variantLabel) => {
      const verifyRequest = {
        commit: variant,
        commands: { setup, verify: baseVerify },
        label: `${label}, with ${variantLabel}`,
      };
      const outcome = await verifyOnce(repo, verifyRequest, runVerify);
      if (outcome.kind !== "verified") throw new TaskStopError(outcome);
      return { passed: outcome.verify.result !== "failed", output: outcome.verify.output ?? "" };
    }).catch((error): TaskStop => {
      if (error instanceof TaskStopError) return error.stop;
      throw error;
    }));
  if (!failure) return { kind: "verified", verify: result.verify.result };
  return "kind" in failure ? failure : ({ kind: "rejected", ...failure } satisfies VerificationFailure);
}

/** Completes a sentence that begins with the change's name, for a gate other than `verify`. */
export function describeWeakening({ gate, paths }: VerificationFailure): string {
  if (gate === "test-removal")
    return `deletes, renames or skips tests that would now fail (${formatList(paths)}), and no reviewer approved that by name`;
  return `changed the verify script (${formatList(paths) || "the detected command"}), and fails the base's version of it`;
}
