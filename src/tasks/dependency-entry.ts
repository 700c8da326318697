import { ID_PATTERN, joinId, splitId } from "./id.js";
import { INPUT_LIMITS } from "./limits.js";
import type { Dependency } from "./task.js";

type Reference = Omit<Dependency, "line" | "soft">;

const LABEL_WORD =
  "soft|softly|hard|optional|optionally|tasks?|requires?|required|needs|after|depends?|dependency|dependencies|prerequisites?|blocked|upon|on|by";
const LABEL = new RegExp(
  `^[^\\p{L}\\p{N}~]{0,8}(?:(?:${LABEL_WORD})(?![\\p{L}\\p{N}]|-\\d|/)[\\s:()[\\]—–-]*){0,6}`,
  "iu",
);
const SOFT_LABEL = /soft|optional/i;
/** "(soft)" or "— optional: …" marks an entry. "(soft delete)" and "adds an optional flag" describe one. */
const SOFT_MARK =
  /(?:^ ?[,;:—–-]?|[([]) ?(?:soft|optional)(?:[ -](?:dep\w*|order\w*|prerequisite)\b| ?(?:$|[)\],;:.—–]|- ))/i;

const SOFT_LAST = /[,;] soft\)$/i;

const REFERENCE = new RegExp(`^(?:((?:[\\w.-]{1,80}/){1,6}))?(${ID_PATTERN})`, "i");
/** Matches the remainder of `API-001-add-login/PROMPT.md` after the ID. */
const SLUG = /^(?:-[\w-]+)?(?:\/(?:PROMPT\.md)?(?![\w]))?\]?/i;
/** `API-1/API-2` is a list, where `phase-1/API-2` names an area. */
const SLASH_BETWEEN_IDS = /\/(?<=[A-Z]\d{0,9}-\d{1,9}\/)(?=[A-Z][A-Z0-9]{0,29}-\d)/g;
const RANGE_END = new RegExp(
  `^(?:(?: ?(?:…|\\.{2,3}|–) ?| (?:to|through|thru) |-)(${ID_PATTERN})|(?:…|\\.{2,3}|–)(\\d{1,9})\\b)`,
  "i",
);
const REMARK = /^ ?\((?:[^()]|\([^()]*\))*\)/;
const SEPARATOR = /^(?: ?[,;&+/] ?(?:and )?| and | )(?:tasks?:? )?\[?/i;

export class DependencyLimitError extends Error {
  readonly line: number;

  constructor(line: number) {
    super(`These dependencies are over the limit of ${INPUT_LIMITS.tasks} IDs.`);
    this.line = line;
  }
}

/** Parses the IDs at the start of `text`, a single line without markup. Throws if there are more than `maxIdCount`. */
export function parseDependencyEntry(text: string, line: number, maxIdCount = INPUT_LIMITS.tasks): Dependency[] {
  const label = LABEL.exec(text)?.[0] ?? "";
  const groups: { ids: Reference[]; soft: boolean }[] = [];
  let rest = text.slice(label.length).replace(SLASH_BETWEEN_IDS, " / ");
  let tail = "";
  for (let match = REFERENCE.exec(rest); match; match = REFERENCE.exec(rest)) {
    const first = (match[2] ?? "").toUpperCase();
    const area = match[1]?.split("/").findLast((part) => /\w/.test(part));
    rest = rest.slice(match[0].length);
    const range = RANGE_END.exec(rest);
    rest = range ? rest.slice(range[0].length) : rest.replace(SLUG, "");
    const last = range && (range[1]?.toUpperCase() ?? `${splitId(first).prefix}-${range[2]}`);
    const remark = REMARK.exec(rest)?.[0] ?? "";
    const ids = last ? expandRange(first, last) : [{ id: first }];
    maxIdCount -= ids.length;
    if (maxIdCount < 0) throw new DependencyLimitError(line);
    groups.push({
      ids: ids.map((id) => (area ? { ...id, area } : id)),
      soft: SOFT_MARK.test(remark) || SOFT_LAST.test(remark),
    });
    tail = rest.slice(remark.length);
    rest = SEPARATOR.test(tail) ? tail.replace(SEPARATOR, "") : "";
  }
  const allSoft = SOFT_LABEL.test(label) || SOFT_MARK.test(tail);
  return groups.flatMap(({ ids, soft }) => ids.map((id) => ({ ...id, soft: soft || allSoft, line })));
}

function expandRange(first: string, last: string): Reference[] {
  const [from, to] = [splitId(first), splitId(last)];
  if (from.prefix !== to.prefix) return [{ id: first }, { id: last }];
  const [low, high] = [Number(from.digits), Number(to.digits)].sort((a, b) => a - b) as [number, number];
  const between = Array.from({ length: Math.min(Math.max(high - low - 1, 0), INPUT_LIMITS.tasks) }, (_, index) => ({
    id: joinId(from.prefix, low + 1 + index, from.digits.length),
    inRange: true as const,
  }));
  return [
    { id: first },
    ...between,
    { id: `${to.prefix}-${last.slice(to.prefix.length + 1).padStart(from.digits.length, "0")}` },
  ];
}
