import { countAssertions } from "./assertions.js";
import { countMatches, detectLanguage, findBracketEnd, findIndentEnd, type Language, maskSource } from "./syntax.js";

export interface TestCase {
  name: string;
  /** Offsets of the definition, including its decorators and attributes. */
  start: number;
  end: number;
  /** The definition without its name, comments and whitespace. */
  body: string;
  /** The number of constructs in the case, its enclosing blocks and its file that can prevent it from running. */
  skipCount: number;
  hasAssertions: boolean;
  /** Whether a later Python statement rebinds its name, or that of its class. */
  isShadowed: boolean;
}

interface Block {
  name: string;
  start: number;
  end: number;
  isCase: boolean;
}

const ATTRIBUTES = String.raw`(?:(?:@[\w.]+(?:\((?:[^()]|\((?:[^()]|\([^()]*\))*\))*\))?|#\[[^\]]*\])\s*)*`;
/** Matches the header of a test case (`name`) or of a group of cases (`group`). */
const HEADERS: Record<Language, RegExp> = {
  javascript:
    /(?:(?<![\w.$])(?:await +)?(?:(?:t|Deno)\.)?[xf]?(?:it|test|specify|(?<group>describe|suite|context))|require\("\s{9}"\))(?:\.\w+)*\s*(?=[("])/g,
  python: new RegExp(String.raw`${ATTRIBUTES}\b(?:(?:async )?def (?<name>test\w*)|class (?<group>\w+))`, "g"),
  go: /^func (?:\([^)]*\) )?(?<name>(?:Test(?!Main\b)|Example|Fuzz)\w*)|\bt\.Run(?=\()/gm,
  rust: new RegExp(String.raw`${ATTRIBUTES}\b(?:pub )?(?:(?:async )?fn (?<name>\w+)|mod (?<group>\w+)(?= *\{))`, "g"),
  jvm: new RegExp(
    String.raw`${ATTRIBUTES}\b(?:(?:public|private|protected|static|final|abstract|internal|suspend) )*(?:(?:void|fun|def|function) (?<name>\w+|\x60[^\x60]+\x60)|class (?<group>\w+))`,
    "g",
  ),
  ruby: /(?<=^[ \t]*)(?:def (?<name>test_\w+)|[xf]?(?:it|specify|test|scenario)(?=[ (]+["{d])|(?:RSpec\.)?[xf]?(?<group>describe|context|class)\b)/gm,
  shell: /(?<=^[ \t]*)(?:@test(?= +")|(?:function +)?(?<name>test\w+) *\(\))/gm,
};
const SKIP =
  /\b(?:it|test|describe|suite|context|this|t|ctx)(?:\.\w+)*\.(?:skip|todo|skipIf|runIf|fails|failing|fixme|Skip\w*)\b|\bx(?:it|test|describe|context|specify)\b|\b(?:skip|todo|expectFailure)\s*:(?!\s*false)|\b(?:pytest|mark|unittest|self)\.(?:skip\w*|xfail|importorskip|expectedFailure|SkipTest)|@(?:skip\w*|expectedFailure|Disabled\w*|Enabled\w+|Ignore)\b|\bassume(?:True|False)\b|#!?\[(?:ignore|should_panic|cfg\((?!test\))|cfg_attr\(.*ignore)|^\s*(?:skip|pending)\b(?! *[=.])|:skip\b|__test__\s*=\s*False/gm;
const ONLY = /^(?:await +)?(?:[\w.]+\.only\b|f(?:it|describe|context)\b)|^[^\n]*\b(?:only|focus)\s*:\s*true/;
/** Constructs outside any case that disable a whole file. */
const FILE_SKIP =
  /\b(?:process|sys|os)\._?[eE]xit\(\s*0?\s*\)|^\s*exit(?: 0)?\s*$|^return\b|\b(?:const|let|var)\s+(?:it|test|describe)\s*=(?!\s*(?:require|await|\w+\.extend))|\bfunction (?:it|test|describe)\(/gm;
const DEAD_BRANCH = /\bif\s*\(?\s*(?:false|False|0|!true|process\.env\b[^)\n]*)\s*\)?\s*/g;
const EARLY_RETURN =
  /(?:\breturn(?: (?:true|nil|None|0|Ok\(\(\)\)))?[ \t]*(?:[;}\n])|\b(?:process|sys|os)\._?[eE]xit\(0?\))/g;

/** Lists the named test cases in `text`, the content of `path`. */
export function parseTestCases(path: string, text: string): TestCase[] {
  const language = detectLanguage(path);
  const { code, masked } = maskSource(text, language);
  const blocks = [...masked.matchAll(HEADERS[language])].flatMap(
    (match) => parseBlock(match, language, code, masked) ?? [],
  );
  const cases = blocks.filter(({ isCase }) => isCase);
  const containsBlock = (outer: Block, inner: Block): boolean => outer.start <= inner.start && inner.end <= outer.end;
  /** The text of `block` outside the blocks nested in it. */
  const getOwnText = (block: Block): string => {
    let [ownText, offset] = ["", block.start];
    for (const inner of blocks) {
      if (inner === block || inner.start < offset || !containsBlock(block, inner)) continue;
      ownText += masked.slice(offset, inner.start);
      offset = inner.end;
    }
    return ownText + masked.slice(offset, block.end);
  };
  const file: Block = { name: "", start: 0, end: text.length, isCase: false };
  const skipCounts = new Map([file, ...blocks].map((block) => [block, countMatches(getOwnText(block), SKIP)]));
  const deadBranches = [...masked.matchAll(DEAD_BRANCH)].map(({ 0: header, index }): Block => {
    const end = language === "python" ? findIndentEnd(masked, index) : findBracketEnd(masked, index + header.length);
    return { ...file, start: index, end };
  });
  const focusedBlocks = blocks.filter(({ start, end }) => ONLY.test(masked.slice(start, end)));
  const fileSkipCount = countMatches(getOwnText(file), FILE_SKIP) + countMatches(text, /^\/\/ ?(?:go:|\+)build /gm);
  const isRebound = (block: Block): boolean => {
    const scope = blocks.findLast((outer) => outer !== block && containsBlock(outer, block)) ?? file;
    const indent = masked.slice(masked.lastIndexOf("\n", block.start) + 1, block.start).replace(/\S.*/, "");
    const binding = String.raw`\n${indent}(?:(?:class|(?:async )?def|del) ${block.name}\b|${block.name} *=(?!=))`;
    return new RegExp(binding).test(masked.slice(block.end, scope.end));
  };
  const shadowedBlocks = language === "python" ? blocks.filter(isRebound) : [];
  return cases.map((block) => {
    const { name, start, end } = block;
    const definition = code.slice(start, end);
    let skipCount = fileSkipCount + deadBranches.filter((branch) => containsBlock(branch, block)).length;
    for (const [outer, count] of skipCounts) {
      if (!containsBlock(outer, block)) continue;
      const isUncollectedClass =
        language === "python" &&
        outer !== file &&
        !outer.isCase &&
        !/^Test/.test(outer.name) &&
        !/TestCase/.test(getOwnText(outer));
      skipCount += count + Number(isUncollectedClass);
    }
    if (focusedBlocks.length > 0 && !focusedBlocks.some((focused) => containsBlock(focused, block))) skipCount++;
    const isShadowed = shadowedBlocks.some((outer) => containsBlock(outer, block));
    if (isShadowed) skipCount++;
    const firstReturn = masked.slice(start, end).search(EARLY_RETURN);
    const reachableCode = firstReturn < 0 ? definition : definition.slice(0, firstReturn);
    const body = definition.replace(name, "").replace(/\.only\b|[\s;"']|,(?=\s*[)\]}])/g, "");
    return {
      name,
      start,
      end,
      body,
      skipCount,
      isShadowed,
      hasAssertions: countAssertions(reachableCode.replace(name, "")) > 0,
    };
  });
}

function parseBlock(match: RegExpExecArray, language: Language, code: string, masked: string): Block | undefined {
  const { 0: header, index: start, groups: { name, group } = {} } = match;
  let headerEnd = start + header.length;
  let end: number;
  if (language === "javascript" || header === "t.Run") {
    if (/\.(?:before|after|extend|use|step|configure|set)/.test(header)) return undefined;
    // `test.each(table)(…)` and `test.skipIf(condition)(…)` are curried.
    if (masked[headerEnd] === '"') headerEnd = masked.indexOf('"', headerEnd + 1) + 1;
    for (end = findBracketEnd(masked, headerEnd); masked[end] === "("; end = findBracketEnd(masked, end))
      headerEnd = end;
    if (!/,|=>|function|\.(?:todo|skip)/.test(masked.slice(start, end))) return undefined;
  } else if (language === "python" || language === "ruby") end = findIndentEnd(masked, headerEnd);
  else {
    const isAnnotated = /(?:#\[(?:\w+::)*(?:rs)?test|@(?:\w+\.)*\w*Test)/.test(header);
    if (
      name &&
      /rust|jvm/.test(language) &&
      !isAnnotated &&
      !(language === "jvm" && /public void test/.test(header) && /TestCase/.test(code))
    )
      return undefined;
    end = findBracketEnd(masked, Math.max(headerEnd, masked.indexOf("{", headerEnd)));
  }
  const [, , title, expression = ""] =
    code.slice(headerEnd, end).match(/^[\s(]*(?:(["'`])((?:\\.|[^\\])*?)\1|([\w.]*))/) ?? [];
  const isGroup = group !== undefined || /\.describe\b/.test(header);
  return {
    name: name ?? (language === "python" ? group : title) ?? (expression || "(unnamed)"),
    start,
    end,
    isCase: !isGroup,
  };
}
