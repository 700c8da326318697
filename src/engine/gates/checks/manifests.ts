import { isDeepStrictEqual } from "node:util";

export type JsonObject = Record<string, unknown>;
type KeyFilter = (dottedKey: string) => boolean;

/** A TOML or INI table. A YAML file is one table with an empty name. */
interface Table {
  id: string;
  name: string;
  header: string;
  entries: { key: string; text: string }[];
}

/** Whether `path` holds dependencies as well as check settings, so that only some of its keys are restored. */
export const isManifest = (path: string): boolean =>
  /(?:^|\/)(?:package\.json|pyproject\.toml|setup\.cfg|Cargo\.toml|pnpm-workspace\.yaml)$/.test(path);

export const toJsonObject = (value: unknown): JsonObject =>
  typeof value === "object" && value !== null ? (value as JsonObject) : {};

export function parseJsonObject(text: string | undefined): JsonObject {
  try {
    return toJsonObject(JSON.parse(text?.trim() ?? "{}"));
  } catch {
    return {};
  }
}

/** The items of a JSON, TOML or YAML list of paths. */
export const listPathItems = (text: string): string[] =>
  text
    .replace(/#.*/g, "")
    .replace(/^\s*[\w-]+\s*[:=]/, "")
    .match(/[!\w.*@][^\s"',\]]*/g) ?? [];

/** Whether the value of `key` is a list of workspace members that only gained items. */
function isWorkspaceExtension(key: string, before: string, after: string): boolean {
  if (!/^(?:workspaces|packages|workspace\.(?:default-)?members)$/.test(key)) return false;
  const [baseItems, items] = [new Set(listPathItems(before)), new Set(listPathItems(after))];
  if (baseItems.size === 0 && key.endsWith("default-members")) return false;
  return [...baseItems.symmetricDifference(items)].every((item) => items.has(item) !== item.startsWith("!"));
}

/** `after` with the values that `before` has for the keys that `isCheckKey` accepts, or undefined if none differs. */
export const restoreManifestKeys = (
  path: string,
  before: string,
  after: string,
  isCheckKey: KeyFilter,
): string | undefined => (path.endsWith(".json") ? restoreJsonKeys : restoreTableKeys)(before, after, isCheckKey);

function restoreJsonKeys(before: string, after: string, isCheckKey: KeyFilter): string | undefined {
  const [baseManifest, manifest] = [parseJsonObject(before), parseJsonObject(after)];
  const restoreKeys = (base: JsonObject, current: JsonObject, prefix: string): [string, unknown][] =>
    Object.keys({ ...base, ...current })
      .filter((key) => isCheckKey(prefix + key) && !isDeepStrictEqual(base[key], current[key]))
      .filter(
        (key) =>
          !isWorkspaceExtension(prefix + key, JSON.stringify(base[key] ?? []), JSON.stringify(current[key] ?? [])),
      )
      .map((key) => [key, base[key]]);
  const scripts = restoreKeys(toJsonObject(baseManifest.scripts), toJsonObject(manifest.scripts), "scripts.");
  const entries = restoreKeys(baseManifest, manifest, "");
  if (scripts.length > 0)
    entries.push(["scripts", { ...toJsonObject(manifest.scripts), ...Object.fromEntries(scripts) }]);
  return entries.length > 0
    ? `${JSON.stringify({ ...manifest, ...Object.fromEntries(entries) }, null, 2)}\n`
    : undefined;
}

function restoreTableKeys(before: string, after: string, isCheckKey: KeyFilter): string | undefined {
  const [baseTables, tables] = [parseTables(before), parseTables(after)];
  const deletedTables = baseTables.filter(
    ({ id, header }) => !header.includes("[[") && !tables.some((table) => table.id === id),
  );
  let isChanged = false;
  const texts = [...tables, ...deletedTables.map((table) => ({ ...table, entries: [] }))].map((table: Table) => {
    const baseEntries = baseTables.find(({ id }) => id === table.id)?.entries ?? [];
    const isRestored = ({ key }: { key: string }): boolean => {
      const [baseText = "", text = ""] = [baseEntries, table.entries].map(
        (entries) => entries.find((entry) => entry.key === key)?.text,
      );
      const dottedKey = table.name ? `${table.name}.${key}` : key;
      return (
        isCheckKey(dottedKey) && baseText.trim() !== text.trim() && !isWorkspaceExtension(dottedKey, baseText, text)
      );
    };
    const entries = [...table.entries.filter((entry) => !isRestored(entry)), ...baseEntries.filter(isRestored)];
    isChanged ||= [...table.entries, ...baseEntries].some(isRestored);
    const isOmitted = entries.length === 0 && table.entries.length + baseEntries.length > 0;
    return isOmitted ? "" : table.header + entries.map(({ text }) => text).join("");
  });
  return isChanged ? texts.join("") : undefined;
}

export function parseTables(text: string): Table[] {
  let table: Table = { id: "", name: "", header: "", entries: [] };
  const tables = [table];
  let isInString = false;
  for (const line of text.split(/\r?\n/)) {
    const [, name] = (!isInString && line.match(/^\s*\[\[?\s*([A-Za-z][^\][,]*?)\s*\]\]?\s*(?:#.*)?$/)) || [];
    const lastEntry = table.entries.at(-1);
    const isContinuation =
      isInString ||
      (lastEntry && line.search(/\S/) > lastEntry.text.search(/\S/) && !/=\s*\S.*(?<![[{,])\n$/.test(lastEntry.text));
    const [, key] = (!isContinuation && line.match(/^\s*([\w.-]+|"[^"]+")\s*(?:=(?!=)|:)/)) || [];
    if (name) {
      table = { id: name, name: name.replace(/["' ]/g, ""), header: `${line}\n`, entries: [] };
      tables.push(table);
    } else if (key) {
      table.entries.push({ key: key.replaceAll('"', ""), text: `${line}\n` });
      if (key === "name" && table.header.includes("[[")) table.id += line.replace(/\s/g, "");
    } else if (lastEntry && (isInString || !/^\s*(?:#|$)/.test(line))) lastEntry.text += `${line}\n`;
    if ((line.match(/"""|'''/g)?.length ?? 0) % 2 === 1) isInString = !isInString;
  }
  return tables;
}
