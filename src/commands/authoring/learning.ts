import type { Lesson } from "../../authoring/lessons.js";
import { type RecordedLesson, recordLesson } from "../../authoring/record-lesson.js";
import { bindPlanner } from "../../batch/planner-session.js";
import { openProject } from "../../project/project.js";
import type { AgentArgs } from "../../project/select-agent.js";
import { InputError } from "../../support/errors.js";
import type { CommandContext, CommandReply } from "../command.js";

interface Args extends AgentArgs, Pick<Lesson, "title" | "context" | "cause" | "avoid"> {
  account?: string[];
  tags?: string;
}

export async function handleLearningCommand(
  args: Args,
  context: CommandContext,
): Promise<CommandReply<RecordedLesson>> {
  const account = (args.account ?? []).join(" ").trim();
  if (!account) throw new InputError('Say what went wrong: orch learning "The reset test failed at midnight"');
  const project = await openProject(context);
  const tags = args.tags?.split(",").flatMap((tag) => tag.trim() || []);
  const fields = { title: args.title, context: args.context, cause: args.cause, avoid: args.avoid, tags };
  const withPlanner = bindPlanner({ project, options: args, context });
  const data = await recordLesson(project.repo.root, { account, fields, withPlanner }, context);
  return { data, text: `${data.entry}\n\nRecorded in ${data.file}.` };
}
