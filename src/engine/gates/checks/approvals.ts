const APPROVAL_LINE = /^(?:(?:[-*+•]|\d+[.)]|#+|\[x\]|✅)\s+)*[*_`]*approved removal[*_`]*\s*:[*_`]*\s*(.+)$/i;
const PATH_AND_REASON = /^[*]*(?:[`"']([^`"']+)[`"']|(.+?)(?=[*`]*[.,;:]?(?:\s|$)))(.*)$/;
/** A reason that withdraws the approval, defers it or makes it conditional. */
const NEGATION =
  /^\W*(?:no(?! longer)|not(?! needed| used| relevant| applicable)|never|none|if|once|provided)\b|\?\W*$|\b(?:denied|refused|withheld|withdrawn|pending|unless|only (?:if|when|after)|(?:not|never|cannot|n't)(?: be)? (?:approv|grant|giv|justif|warrant|call)\w*|(?:must|should) be restored)|n't (?:approv|grant)/i;
/** A line ending in a colon that introduces quoted or rejected lines. */
const NEGATED_INTRODUCTION =
  /(?:(?:\b(?:not|cannot|never|refuse|decline|would)|n't)(?: \w+){0,2} (?:approv|writ|giv|grant|add|issu)|\b(?:withhold|example|told|(?:prompt|instructions?|notes|worker|md|diff|comment|you) (?:\w+ )?(?:ask|say|said|wrote|tell|contain|request)))[^.]*:\W*$/i;

/** The paths in the `Approved removal: <path>` lines of `reviewText`, except quoted and negated lines. */
export function listApprovedRemovals(reviewText: string): string[] {
  const paths = new Set<string>();
  let isNegated = false;
  const textWithoutHunks = reviewText.replace(/^@@ .*(?:\r?\n[-+ \\].*)*/gm, "");
  for (const line of textWithoutHunks.split("\n").map((text) => text.trim())) {
    const [, remainder] = line.match(APPROVAL_LINE) ?? [];
    if (remainder === undefined) {
      if (/\w/.test(line) && !line.startsWith("```")) isNegated = NEGATED_INTRODUCTION.test(line);
      continue;
    }
    const [, quotedPath, barePath = "", reason = ""] = remainder.match(PATH_AND_REASON) ?? [];
    const path = (quotedPath ?? barePath).replace(/^\.\//, "");
    if (!isNegated && /[./]/.test(path) && !/[<>]|^n\/a$|^\W+$/i.test(path) && !NEGATION.test(reason)) paths.add(path);
  }
  return [...paths];
}
