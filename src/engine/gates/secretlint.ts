import { lintSource } from "@secretlint/core";
import { rules } from "@secretlint/secretlint-rule-preset-recommend";

export interface RuleMatch {
  /** The rule's name, such as `github`. */
  kind: string;
  value: string;
  index: number;
}

const RULE_PREFIX = "@secretlint/secretlint-rule-";
/**
 * `filter-comments` would let a file disable the scan. `gcp` reads the file system and not the blob. It and `privatekey`
 * report only keys that PRIVATE_KEY_PATTERN finds too, apart from .p12 files.
 */
const EXCLUDED_RULES = ["filter-comments", "gcp", "privatekey"].map((name) => RULE_PREFIX + name);
const CONFIG = {
  rules: rules.filter(({ meta }) => !EXCLUDED_RULES.includes(meta.id)).map((rule) => ({ id: rule.meta.id, rule })),
};

/** secretlint removes duplicate messages in quadratic time, so each call gets a bounded part of the text. */
const CHUNK_LENGTH = 16_384;
const OVERLAP_LENGTH = 2048;

/** The matches of secretlint's recommended rules in `text`. Some rules apply only to certain values of `path`. */
export async function findRuleMatches(path: string, text: string): Promise<RuleMatch[]> {
  const matches: RuleMatch[] = [];
  for (let offset = 0; offset < text.length; offset += CHUNK_LENGTH) {
    // The overlap before the chunk is context for lookbehind assertions; the one after it completes the last match.
    const start = Math.max(0, offset - 16);
    const content = text.slice(start, offset + CHUNK_LENGTH + OVERLAP_LENGTH);
    const { messages } = await lintSource({
      source: { filePath: path, content, contentType: "text" },
      options: { config: CONFIG, noPhysicFilePath: true },
    });
    for (const { ruleId, range, data } of messages) {
      const index = start + range[0];
      if (index < offset || index >= offset + CHUNK_LENGTH) continue;
      // Some rules report a range that starts at the variable's name. `data` has the value itself.
      const values = Object.values(data ?? {}).filter((item): item is string => typeof item === "string");
      const value = values.findLast((item) => content.includes(item, range[0])) ?? content.slice(...range);
      matches.push({ kind: ruleId.replace(RULE_PREFIX, ""), value, index });
    }
  }
  return matches;
}
