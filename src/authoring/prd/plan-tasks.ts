import { existsSync } from "node:fs";
import { join } from "node:path";
import { listFiles } from "../../git/files.js";
import type { SourceChoice } from "../../project/backlog.js";
import type { Project } from "../../project/project.js";
import { InputError } from "../../support/errors.js";
import { truncateText } from "../../support/text.js";
import type { PlannerScopeFunction } from "../planner.js";
import type { AppliedProposal } from "./apply.js";
import { applyProposal } from "./apply.js";
import { createProposal, type PlanningRequest, type Proposal } from "./create-proposal.js";
import { openDestination, type TaskDestination } from "./destination.js";
import { findDocument, type PlanDocument } from "./document.js";
import { type PlanHistory, readPlanHistory } from "./history.js";
import { findPlaceholders } from "./placeholders.js";
import type { SavedProposal } from "./saved-proposal.js";
import { openSavedProposal } from "./saved-proposal.js";
import { MAX_TASKS } from "./schema.js";

export interface PlanningOptions extends SourceChoice {
  from?: string[];
  input?: string;
  numTasks?: number;
  research?: boolean;
  dryRun?: boolean;
  yes?: boolean;
  force?: boolean;
}

/** The inputs of one `orch create-tasks` run. */
export interface PlanningState {
  options: PlanningOptions;
  document: PlanDocument;
  destination: TaskDestination;
  history: PlanHistory;
  /** Holds the proposal until it is applied. */
  cache: SavedProposal;
}

export async function loadPlanningState(
  project: Project,
  options: PlanningOptions,
  cwd: string,
): Promise<PlanningState> {
  const document = resolveDocument(options, project.repo.root, cwd);
  const destination = await openDestination(project, options);
  const history = await readPlanHistory(destination, document);
  const cache = openSavedProposal(project.repo.store, history.file, [document.text, history.state, options.numTasks]);
  return { options, document, destination, history, cache };
}

/** Returns the cached proposal if `options` allow that, and otherwise calls the planner. */
export async function obtainProposal(
  state: PlanningState,
  withPlanner: PlannerScopeFunction,
  say: (text: string) => void,
): Promise<Proposal> {
  const { options, history, cache } = state;
  const canReuse = !options.dryRun && (options.yes || !history.record);
  let proposal = canReuse ? cache.read() : undefined;
  if (!proposal) {
    const request = await createPlanningRequest(state, say);
    proposal = await withPlanner((ask) => createProposal(ask, request));
  }
  cache.write(proposal);
  return proposal;
}

/** Edits to an earlier plan need confirmation, unless `options.yes` is set. */
export const needsConfirmation = ({ options, history }: PlanningState, { add, change, remove }: Proposal): boolean =>
  !options.yes && history.record !== undefined && add.length + change.length + remove.length > 0;

/** Applies `proposal`, unless a task of the plan was started or edited after `state` was loaded. */
export async function commitProposal(
  state: PlanningState,
  proposal: Proposal,
): Promise<{ outcome: AppliedProposal; destination: TaskDestination }> {
  const { options, document, cache } = state;
  const destination = await openDestination(state.destination.project, options);
  const history = await readPlanHistory(destination, document);
  if (history.state !== state.history.state) {
    throw new InputError("The backlog changed during planning, so nothing was written. Run the command again.");
  }
  const outcome = await applyProposal(destination, history, { proposal, document });
  cache.clear();
  return { outcome, destination };
}

function resolveDocument({ from = [], input, numTasks }: PlanningOptions, root: string, cwd: string): PlanDocument {
  const words = from.join(" ").trim();
  if (input && words) throw new InputError(`Give either --input or "${truncateText(words, 60)}", not both.`);
  if (numTasks !== undefined && !(Number.isInteger(numTasks) && numTasks >= 1 && numTasks <= MAX_TASKS)) {
    throw new InputError(`--num-tasks takes a whole number from 1 to ${MAX_TASKS}.`);
  }
  const document = findDocument(input ?? words, { root, cwd }, { isPath: input !== undefined });
  const placeholders = document.parts.flatMap(({ file, text }) => findPlaceholders(file, text));
  if (placeholders.length > 0) throw new InputError(placeholders.slice(0, 200));
  return document;
}

/** A project with only such files has no code to research. */
const isProse = (path: string): boolean =>
  /\.(?:md|txt)$|^\.(?:orch|taskmaster)\/|(?:^|\/)(?:LICENSE|\.DONE|\.gitignore|orch\.config\.json)$/i.test(path);

async function createPlanningRequest(
  { options, document, destination: { project }, history }: PlanningState,
  say: (text: string) => void,
): Promise<PlanningRequest> {
  const { root } = project.repo;
  return {
    document: document.text,
    backlog: history.backlog,
    earlier: history.record && { requirements: history.record.requirements, tasks: history.earlier },
    numTasks: options.numTasks,
    research: options.research !== false && !(await listFiles(project.repo)).every(isProse),
    isCode: (path) => !document.parts.some(({ file }) => file === path) && existsSync(join(root, path)),
    say,
  };
}
