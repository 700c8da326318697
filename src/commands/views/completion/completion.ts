import { basename } from "node:path";
import { InputError } from "../../../support/errors.js";
import type { TableHandler } from "../../command.js";
import { SHELLS } from "../constants.js";
import { type CompletionCandidate, listCandidates } from "./candidates.js";
import { COMPLETION_SCRIPTS } from "./scripts.js";

export type CompletionData = { candidates: CompletionCandidate[] } | { shell: string; script: string };

export const handleCompletionCommand: TableHandler<{ shell?: string; line?: string }, CompletionData> = async (
  { shell, line },
  context,
  dispatch,
  commands,
) => {
  if (line !== undefined) {
    const candidates = await listCandidates(line, { commands, dispatch, context });
    return { data: { candidates }, text: candidates.map(({ word, note }) => `${word}\t${note}`).join("\n") };
  }
  const name = SHELLS.find((known) => known === (shell ?? basename(context.env.SHELL ?? "")));
  if (!name) throw new InputError(`Name your shell: orch completion ${SHELLS.join("|")}`);
  return { data: { shell: name, script: COMPLETION_SCRIPTS[name] }, text: COMPLETION_SCRIPTS[name] };
};
