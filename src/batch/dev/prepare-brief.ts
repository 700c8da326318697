import { researchAdhocTask } from "../../authoring/dev/adhoc.js";
import { createResearchSection, type KnowledgeLookup, readTaskDefinition } from "../../authoring/dev/brief.js";
import { PlannerError, type PlannerPromptFunction } from "../../authoring/planner.js";
import type { Task } from "../../tasks/task.js";
import { type PlannerJob, withPlanner } from "../planner-session.js";
import type { PreparedBrief } from "./reservation.js";

export interface BriefJob extends PlannerJob {
  /** The description of an ad-hoc task, or empty. */
  request: string;
  research: boolean;
  knowledge: KnowledgeLookup;
}

/** Builds the brief for `task`. For an ad-hoc task, the research produces the task definition instead of notes. */
export async function prepareBrief(task: Task, job: BriefJob): Promise<PreparedBrief> {
  const { request, knowledge } = job;
  const { root } = job.project.repo;
  const tryResearch = async <T>(use: (ask: PlannerPromptFunction) => Promise<T>): Promise<T | undefined> => {
    if (!job.research || task.agent === "shell") return undefined;
    job.context.say("Researching the code…");
    return withPlanner(job, use).catch((error) => {
      // Research is optional, so a PlannerError does not stop the task.
      if (!(error instanceof PlannerError)) throw error;
      job.context.say(`Continuing without research. ${error.message.split("\n")[0]}`);
      return undefined;
    });
  };
  const adhoc = request ? ((await tryResearch((ask) => researchAdhocTask(ask, request))) ?? task) : undefined;
  const definition = readTaskDefinition(root, adhoc ?? task);
  const notes = adhoc ? undefined : await tryResearch((ask) => createResearchSection(ask, definition));
  return { adhoc, brief: [notes, ...knowledge(adhoc ?? task, definition)].filter(Boolean).join("\n\n") };
}
