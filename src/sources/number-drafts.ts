import { InputError } from "../support/errors.js";
import type { TaskDraft } from "./draft.js";

export interface NumberedDraft extends TaskDraft {
  id: string;
}

/** Assigns IDs to `drafts`, and replaces the draft keys in `dependsOn` with those IDs. */
export function numberDrafts(
  drafts: readonly TaskDraft[],
  existingIds: readonly string[],
  getId: (index: number) => string,
): NumberedDraft[] {
  const ids = new Map([
    ...existingIds.map((id) => [id, id] as const),
    ...drafts.map(({ key }, index) => [key, getId(index)] as const),
  ]);
  return drafts.map((draft, index) => ({
    ...draft,
    id: getId(index),
    dependsOn: draft.dependsOn.map((dependency) => {
      const id = ids.get(dependency);
      if (id === undefined) throw new InputError(`"${draft.title}" depends on ${dependency}, which does not exist.`);
      return id;
    }),
  }));
}

/** Returns the highest numeric ID plus one. */
export const getNextNumber = (ids: readonly string[]): number =>
  ids.reduce((next, id) => Math.max(next, /^\d{1,15}$/.test(id) ? Number(id) + 1 : 1), 1);
