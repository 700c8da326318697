import type { LoopOptions } from "../../batch/loop.js";
import { InputError } from "../../support/errors.js";

export interface LoopSelectionArgs {
  /** The three options in taskloop's `name=value` syntax. */
  settings?: string[];
  skip?: string | string[];
  unblock?: string | string[];
  source?: string;
}

export function parseLoopArguments({ settings = [], skip = [], unblock = [], source }: LoopSelectionArgs): LoopOptions {
  const values = { skip: [skip].flat(), unblock: [unblock].flat(), source: source ? [source] : [] };
  // A list typed as "A, B" arrives as two words, so a setting runs up to the next name.
  const parts = settings.join(" ").split(/\s(?=\w+\s*=)/);
  for (const setting of parts.map((part) => part.trim()).filter(Boolean)) {
    const [, name, value] = /^(skip|unblock|source)\s*=\s*([^=]+)$/i.exec(setting) ?? [];
    if (!name || !value) {
      throw new InputError(
        `orch loop does not understand "${setting}". It works the whole backlog, and takes skip=ID,ID, unblock=ID,ID and source=NAME.`,
      );
    }
    values[name.toLowerCase() as keyof typeof values].push(value);
  }
  const sources = [...new Set(values.source.map((name) => name.toLowerCase()))];
  if (sources.length > 1) throw new InputError(`A loop has one source. Choose between ${sources.join(" and ")}.`);
  return { skip: parseIds(values.skip), unblock: parseIds(values.unblock), source: sources[0] };
}

const parseIds = (lists: string[]): string[] => [
  ...new Set(lists.flatMap((list) => list.split(/[\s,]+/)).filter(Boolean)),
];
