import { delimiter } from "node:path";
import which from "which";

/** The path of the executable `name` on the PATH of `env`. A `name` that contains a separator is checked directly. */
export function findProgram(name: string, env: NodeJS.ProcessEnv): string | undefined {
  // `which` resolves an empty PATH, or an empty entry, against the working directory of this process.
  const path = (env.PATH ?? env.Path ?? "").split(delimiter).filter(Boolean).join(delimiter);
  if (!path && !/[\\/]/.test(name)) return undefined;
  return which.sync(name, { path, pathExt: env.PATHEXT, nothrow: true }) ?? undefined;
}

export const isInstalled = (name: string, env: NodeJS.ProcessEnv): boolean => findProgram(name, env) !== undefined;
