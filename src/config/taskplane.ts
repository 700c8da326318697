import * as z from "zod";
import type { Config, ConfigFile } from "./schema.js";

const model = z.object({ model: z.string(), thinking: z.string() }).partial();
const minutes = z.number().positive().max(30_000);
const createPartialSchema = <Shape extends z.ZodRawShape>(shape: Shape) => z.object(shape).partial();

/** The keys of `.pi/taskplane-config.json` that have an effect here. */
export const taskplaneSchema = createPartialSchema({
  configVersion: z.number(),
  taskRunner: createPartialSchema({
    paths: createPartialSchema({ tasks: z.string() }),
    taskAreas: z.record(z.string(), z.object({ path: z.string(), prefix: z.string().optional() })),
    testing: createPartialSchema({ commands: z.record(z.string(), z.string()) }),
    worker: model,
    reviewer: model,
    context: createPartialSchema({ maxWorkerIterations: z.int().min(1) }),
  }),
  orchestrator: createPartialSchema({
    orchestrator: createPartialSchema({ maxLanes: z.int().min(1).max(256) }),
    failure: createPartialSchema({ stallTimeout: minutes, maxWorkerMinutes: minutes }),
    merge: model.extend({ verify: z.array(z.string()).optional() }),
  }),
});

export function convertTaskplaneConfig(
  file: z.infer<typeof taskplaneSchema>,
): ConfigFile & Partial<Pick<Config, "areas">> {
  const { taskRunner: runner, orchestrator } = file;
  const areas = Object.entries(runner?.taskAreas ?? {}).map(([name, area]) => ({ name, ...area }));
  const verify = orchestrator?.merge?.verify?.length
    ? orchestrator.merge.verify
    : Object.values(runner?.testing?.commands ?? {});
  const convertToSeconds = (value?: number): number | undefined => value && value * 60;
  return {
    areas: areas.length > 0 ? areas : undefined,
    tasks: runner?.paths?.tasks ? [runner.paths.tasks] : undefined,
    lanes: orchestrator?.orchestrator?.maxLanes,
    verify: joinCommands(verify.filter((command) => command.trim())),
    maxIterations: runner?.context?.maxWorkerIterations,
    stallTimeout: convertToSeconds(orchestrator?.failure?.stallTimeout),
    iterationTimeout: convertToSeconds(orchestrator?.failure?.maxWorkerMinutes),
    roles: {
      worker: convertRoleSettings(runner?.worker),
      reviewer: convertRoleSettings(runner?.reviewer),
      merger: convertRoleSettings(orchestrator?.merge),
    },
  };
}

/** Each command gets a subshell, because Taskplane starts each in the repository root. */
const joinCommands = (commands: string[]): string | undefined =>
  commands.length > 1 ? commands.map((command) => `(${command})`).join(" && ") : commands[0];

/** Taskplane writes "" or "inherit" for the session's own setting. */
function convertRoleSettings(settings: z.infer<typeof model> = {}): z.infer<typeof model> {
  const getExplicitValue = (value?: string): string | undefined => (value && value !== "inherit" ? value : undefined);
  return { model: getExplicitValue(settings.model), thinking: getExplicitValue(settings.thinking) };
}

/** The dotted keys of `raw` that the schema dropped. */
export function listIgnoredKeys(raw: unknown, parsed: unknown, prefix = ""): string[] {
  if (!raw || typeof raw !== "object" || Array.isArray(raw)) return [];
  return Object.entries(raw).flatMap(([key, value]) => {
    const parsedValue = (parsed as Record<string, unknown>)[key];
    return parsedValue === undefined ? [prefix + key] : listIgnoredKeys(value, parsedValue, `${prefix}${key}.`);
  });
}
