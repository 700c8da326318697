import type { AppliedProposal } from "../../authoring/prd/apply.js";
import type { Proposal } from "../../authoring/prd/create-proposal.js";
import type { TaskDestination } from "../../authoring/prd/destination.js";
import type { PlanHistory } from "../../authoring/prd/history.js";
import type { PlanRecord } from "../../authoring/prd/record.js";
import { type ProposalSummary, summarizeProposal } from "../../authoring/prd/summary.js";
import { formatCount, truncateText } from "../../support/text.js";
import type { CommandReply } from "../command.js";
import { formatProposal, formatTaskRows } from "./proposal-text.js";

export interface CreateTasksData extends ProposalSummary, Partial<Pick<AppliedProposal, "overview" | "created">> {
  applied: boolean;
}

interface ReplyOptions {
  /** Whether the confirmation prompt has already displayed the proposal. */
  shown: boolean;
  dryRun?: boolean;
}

export const createUpToDateReply = (record: PlanRecord, history: PlanHistory): CommandReply<CreateTasksData> => ({
  data: { ...summarizeProposal({ ...record, add: [], change: [], remove: [], notes: [] }, history), applied: false },
  text: `Nothing has changed since "${truncateText(record.document, 80)}" was planned. Add --force to plan it again.`,
});

export function createUnappliedReply(
  proposal: Proposal,
  history: PlanHistory,
  { shown, dryRun }: ReplyOptions,
): CommandReply<CreateTasksData> {
  const hint = `Nothing was written. To write exactly this, repeat the command with --yes${dryRun ? " in place of --dry-run" : ""}.`;
  return {
    data: { ...summarizeProposal(proposal, history), applied: false },
    text: shown ? hint : `${formatProposal(proposal, history)}\n\n${hint}`,
    exitCode: dryRun ? 0 : 1,
  };
}

export function createAppliedReply(
  outcome: AppliedProposal,
  history: PlanHistory,
  destination: TaskDestination,
  { shown }: ReplyOptions,
): CommandReply<CreateTasksData> {
  const { proposal, overview, created } = outcome;
  const summary = shown ? formatTaskRows(proposal.add) : formatProposal(proposal, history);
  return {
    data: { ...summarizeProposal(proposal, history), applied: true, overview, created },
    text: `${summary}\n\n${formatOutcome(outcome, destination)}`.trimStart(),
  };
}

function formatOutcome(
  { proposal, created, overview }: AppliedProposal,
  { area, source, flags }: TaskDestination,
): string {
  const editCount = proposal.change.length + proposal.remove.length;
  const review = created.some(({ url }) => url) ? "Review them" : "Review and commit them";
  return [
    ...created.flatMap(({ id, url }) => (url ? `${id}  ${url}` : [])),
    `Added ${formatCount(created.length, "task")} to ${area ?? source.name}${editCount > 0 ? ` and updated ${editCount}` : ""}. The overview is ${overview}.`,
    ...(created.length + editCount > 0 ? [`${review}, then: orch run all${flags}`] : []),
  ].join("\n");
}
