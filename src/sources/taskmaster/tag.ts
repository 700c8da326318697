import type { Node } from "jsonc-parser";
import { InputError } from "../../support/errors.js";
import { formatList } from "../../support/text.js";
import { createErrorProblem } from "../entry.js";
import { readSourceFile } from "../file.js";
import type { FileSourceOptions } from "../file-source.js";
import { getProperty, type JsonFile, listMembers, parseJson } from "../json.js";

export const DEFAULT_TAG = "master";

/** The legacy layout has no tags: its top-level `tasks` array is treated as `master`. */
export const isUntagged = ({ root }: JsonFile): boolean => getProperty(root, "tasks")?.type === "array";

function listTags(json: JsonFile): string[] {
  if (isUntagged(json)) return [DEFAULT_TAG];
  return listMembers(json.root).flatMap(({ name, value }) =>
    getProperty(value, "tasks")?.type === "array" ? name : [],
  );
}

/** The array that holds a tag's tasks. */
export function findTaskArray(json: JsonFile, tag: string): Node | undefined {
  const list = getProperty(isUntagged(json) && tag === DEFAULT_TAG ? json.root : getProperty(json.root, tag), "tasks");
  return list?.type === "array" ? list : undefined;
}

export interface RequestedTag {
  name: string;
  /** True for `--tag`, which disables the fallback to another tag. */
  isExplicit: boolean;
}

/** Selects the tag with the same precedence as Task Master. */
export function getRequestedTag({ root, env, tag }: FileSourceOptions): RequestedTag {
  const name =
    tag ||
    env.TASKMASTER_TAG ||
    readSetting(root, ".taskmaster/state.json", ["currentTag"]) ||
    readSetting(root, ".taskmaster/config.json", ["global", "defaultTag"]) ||
    DEFAULT_TAG;
  return { name, isExplicit: Boolean(tag) };
}

export function resolveTag(json: JsonFile, { name, isExplicit }: RequestedTag): string {
  if (isExplicit) return name;
  if (isUntagged(json)) return DEFAULT_TAG;
  return name === DEFAULT_TAG && !getProperty(json.root, DEFAULT_TAG) ? (listTags(json)[0] ?? DEFAULT_TAG) : name;
}

function readSetting(root: string, file: string, path: readonly string[]): string | undefined {
  const text = readSourceFile(root, file);
  const node = text?.trim() ? path.reduce<Node | undefined>(getProperty, parseJson(file, text).root) : undefined;
  return node?.type === "string" ? node.value : undefined;
}

export function createMissingTagError(json: JsonFile, tag: string): InputError {
  const tags = listTags(json);
  const malformedTag = getProperty(json.root, tag);
  if (tags.length > 0 && !malformedTag) {
    const remedy = `Pick one with --tag: ${formatList(tags, 20)}.`;
    return new InputError([createErrorProblem(json.file, 1, `There is no tag "${tag}".`, remedy)]);
  }
  const node = getProperty(malformedTag ?? json.root, "tasks") ?? malformedTag ?? json.root;
  const remedy = 'Task Master writes { "master": { "tasks": [ … ] } } or, without tags, { "tasks": [ … ] }.';
  return new InputError([
    createErrorProblem(json.file, json.getLineNumber(node), 'There is no "tasks" array here.', remedy),
  ]);
}
