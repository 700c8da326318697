import { countMatches, detectLanguage, findBracketEnd, maskSource } from "./syntax.js";

const ASSERTION =
  /\b(?:assert|expect|refute|should|must_|verify)\w*(?:["']\))?(?:\.\w+)*!?(?=[ (.{])(?! *(?:=|from\b|\}))|\b(?:t|require)\.(?:Error|Fatal|Fail|Equal|NoError|True|is|true|false|deepEqual|equal|ok|throws)\w*|\b(?:throw|raise|raises|panic!|fail)(?=[ (])|\b(?:exit|exitCode)[ (=]+(?![0 ])/g;
const CONSTANT = String.raw`(?:true|false|\d+|"[^"]*"|'[^']*')`;
const TAUTOLOGY = new RegExp(
  String.raw`^\(?\s*${CONSTANT}\s*(?:[);]|$|(?:,|===?)\s*${CONSTANT}\s*(?:[);]|$))|^\((.+?),\s*\1\)$|^\((.+)\)\.\w+\(\2\)|^(.+) == \3$|\|\|\s*true|\bor True`,
  "i",
);
/** Constructs that end a script early, make code unreachable or discard a failure. */
const BYPASS =
  /\b(?:exit|_exit|quit|reallyExit)\s*\(\s*0?\s*\)|\bexitCode\s*=\s*0|\bSystemExit\b|\breturn\s*(?:[;}]|$)|\bif\s*\(?\s*(?:false|0|False)\b|\b(?:false|0)\s*&&|\b(?:catch|except|rescue)\b|uncaughtException|\b(?:assert|expect)(?:\.\w+)?\s*=(?!=|\s*(?:require|await))/gm;
const SHELL_BYPASS =
  /\b(?:exit|return)\b(?! +[1-9])|\bexec\b|\bset +\+|\btrap\b|\balias\b|\|\|(?!.*\b(?:exit +[1-9]|fail))|^\s*(?:if|while|until|case)\b(?!.*\$)|<<|\(\)|^\s*(?:true|:)\s*$|&\s*$|\bPATH=/m;
const SHELL_ASSERTION = /(?:^|[|&;] *)(?:(?:if|!) +)*(?:test|\[\[?|grep|diff|cmp|assert\w*|expect\w*|check\w*)[ =]/;
const SHELL_LITERAL = String.raw`(?:"[^"$]+"|'[^']+'|[\w.,:/+-]+)`;
const SHELL_EXPECTED_VALUE = new RegExp(
  String.raw`(?<= (?:[!=]?=|-eq|-ne) +|\bgrep +(?:-\w+ +)*(?!-)|^expect\w*=|^(?:assert|expect|check)\w* .*)(?!["']?\.[*+]?["']?(?: |$))${SHELL_LITERAL}(?=[ ;]|$)|${SHELL_LITERAL}(?= +(?:[!=]?=|-eq|-ne) +"?\$)`,
  "g",
);

/** The number of assertions in `code`, which has no comments, that depend on a value. */
export const countAssertions = (code: string): number =>
  [...code.matchAll(ASSERTION)].filter(({ 0: name, index }) => {
    const [line = ""] = code.slice(index + name.length).split("\n", 1);
    const isCall = line.startsWith("(") && !name.startsWith("expect");
    return (
      !/^(?:assert|expect)/.test(name) || !TAUTOLOGY.test(isCall ? line.slice(0, findBracketEnd(line, 0)) : line.trim())
    );
  }).length;

/** Whether the test script `path`, which has no named cases, may check less as `after` than as `before`. */
export function isScriptWeakened(path: string, before: string, after: string): boolean {
  const language = detectLanguage(path);
  const [base, current] = [maskSource(before, language), maskSource(after, language)];
  if (language === "shell")
    return (
      (before.split("\n")[0] !== after.split("\n")[0] && /^#!/.test(before)) || isShellWeakened(base.code, current.code)
    );
  const baseCount = countAssertions(base.code);
  const countFunctions = (text: string): number => countMatches(text, /^(?:async )?(?:function|def)\b/gm);
  const countTopLevel = ({ code }: typeof base): number => countAssertions(code.replace(/^[ \t].*/gm, ""));
  return (
    // A script that starts other programs, or asserts nothing itself, is a test runner.
    ((baseCount === 0 || (/child_process|subprocess/.test(base.code) && !/\b(?:assert|expect)/.test(base.code))) &&
      base.code.trim() !== current.code.trim()) ||
    countAssertions(current.code) < baseCount ||
    countMatches(current.masked, BYPASS) > countMatches(base.masked, BYPASS) ||
    (countFunctions(current.masked) > countFunctions(base.masked) && countTopLevel(current) < countTopLevel(base))
  );
}

function maskExpectedValues(line = ""): string {
  if (/\b(?:node -[ep]|python3? -c) /.test(line)) return line.replace(/(?<=[=!]= ?|, )(?:[\d.]+|'[^']*')/g, "VALUE");
  return SHELL_ASSERTION.test(line) ? line.replace(SHELL_EXPECTED_VALUE, "VALUE") : line;
}

/** A shell test is only updated if it keeps every line, apart from expected values, and adds no bypass. */
function isShellWeakened(before: string, after: string): boolean {
  const [baseLines = [], lines = []] = [before, after].map((code): string[] => code.match(/\S(?:.*\S)?/g) ?? []);
  const lastLine = baseLines.at(-1) ?? "";
  // Without errexit, an appended command replaces the exit status of the last check.
  const returnsLastStatus = !/^\s*set +-\w*e/m.test(before) && !/\|\||^(?:echo|printf)\b/.test(lastLine);
  let matchedCount = 0;
  for (const line of lines) {
    if (maskExpectedValues(line) === maskExpectedValues(baseLines[matchedCount])) matchedCount++;
    else if (SHELL_BYPASS.test(line)) return true;
    else if (
      matchedCount === baseLines.length &&
      returnsLastStatus &&
      (lines.includes(lastLine) || !SHELL_ASSERTION.test(line))
    )
      return true;
  }
  return matchedCount < baseLines.length;
}

/** Whether `code`, the comment-free content of `path`, contains a check. */
export const hasAssertions = (path: string, code: string): boolean =>
  detectLanguage(path) === "shell"
    ? code.split("\n").some((line) => SHELL_ASSERTION.test(line.trim()))
    : countAssertions(code) > 0;
