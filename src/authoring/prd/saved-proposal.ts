import { rmSync } from "node:fs";
import { basename, join } from "node:path";
import { readText } from "../../support/files.js";
import { writeFile } from "../file-transaction.js";
import { computeDigest } from "../files.js";
import type { Proposal } from "./create-proposal.js";

export interface SavedProposal {
  read(): Proposal | undefined;
  write(proposal: Proposal): void;
  clear(): void;
}

/**
 * Caches an unapplied proposal for as long as `inputs` are unchanged. Planner output is nondeterministic, so a retry
 * must reuse the proposal that the user reviewed or that a tracker partially received.
 */
export function openSavedProposal(store: string, record: string, inputs: unknown): SavedProposal {
  const file = join(store, "proposals", basename(record));
  const key = computeDigest(JSON.stringify(inputs));
  return {
    read() {
      const saved = JSON.parse(readText(file) ?? "{}");
      return saved.key === key ? saved.proposal : undefined;
    },
    write: (proposal) => writeFile(store, file, JSON.stringify({ key, proposal })),
    clear: () => rmSync(file, { force: true }),
  };
}
