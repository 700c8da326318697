import { type CompileOptions, writeCompiledPlan } from "../../authoring/prd/compile-plan.js";
import { formatCount } from "../../support/text.js";
import type { CommandContext, CommandReply } from "../command.js";

export async function compilePlan(
  args: CompileOptions,
  { cwd }: CommandContext,
): Promise<CommandReply<{ out: string; files: string[] }>> {
  const { out } = args;
  const files = writeCompiledPlan(args, cwd);
  return {
    data: { out, files },
    text: [`Wrote ${out} from ${formatCount(files.length, "file")}:`, ...files].join("\n  "),
  };
}
