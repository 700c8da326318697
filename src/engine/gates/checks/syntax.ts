const STRING = String.raw`"""[^]*?"""|"(?:\\.|[^"\\\n])*"`;
const QUOTED = String.raw`'(?:\\.|[^'\\\n])*'`;
const SLASH_COMMENT = String.raw`\/\/.*|\/\*[^]*?\*\/`;
const TEMPLATE = "`(?:\\\\[^]|[^`\\\\])*`";
const REGEX_LITERAL = String.raw`(?<=[(,=:[!&|?]\s{0,9})\/(?:\\.|\[(?:\\.|[^\]\\\n])*\]|[^/\\\n[])+\/`;
const HASH_TOKENS = String.raw`(?<![$\w{])#.*|'''[^]*?'''|${STRING}|${QUOTED}`;
const TOKENS = {
  javascript: `${SLASH_COMMENT}|${STRING}|${QUOTED}|${TEMPLATE}|${REGEX_LITERAL}`,
  go: `${SLASH_COMMENT}|${STRING}|${QUOTED}|\`[^\`]*\``,
  rust: String.raw`${SLASH_COMMENT}|r#"[^]*?"#|"(?:\\[^]|[^"\\])*"|'(?:\\.|[^'\\])'`,
  jvm: `${SLASH_COMMENT}|${STRING}|${QUOTED}`,
  python: HASH_TOKENS,
  ruby: `^=begin[^]*?^=end|${HASH_TOKENS}`,
  shell: HASH_TOKENS,
};

export type Language = keyof typeof TOKENS;

export function detectLanguage(path: string): Language {
  const extension = path.slice(path.lastIndexOf(".") + 1);
  if (/^[cm]?[jt]sx?$/.test(extension)) return "javascript";
  if (/^(?:java|kt|scala|groovy|cs|swift|php|c|cc|cpp)$/.test(extension)) return "jvm";
  return (
    ({ go: "go", rs: "rust", py: "python", rb: "ruby", exs: "ruby" } as Record<string, Language>)[extension] ?? "shell"
  );
}

/** Two views of `text` with the same offsets: `code` has comments blanked, and `masked` also string contents. */
export function maskSource(text: string, language: Language): { code: string; masked: string } {
  const tokens = new RegExp(TOKENS[language], "gm");
  const isComment = (token: string): boolean => /^(?:\/[/*]|#|=begin)/.test(token);
  const blankText = (token: string): string => token.replace(/[^\n]/g, " ");
  return {
    code: text.replace(tokens, (token) => (isComment(token) ? blankText(token) : token)),
    masked: text.replace(tokens, (token) =>
      isComment(token) ? blankText(token) : `"${" ".repeat(token.length - 2)}"`,
    ),
  };
}

/** The offset after the bracket that closes the one at `start` in `masked`. */
export function findBracketEnd(masked: string, start: number): number {
  for (let offset = start, depth = 0; offset < masked.length; offset++) {
    if ("([{".includes(masked.charAt(offset))) depth++;
    else if (")]}".includes(masked.charAt(offset)) && --depth <= 0) return offset + 1;
  }
  return masked.length;
}

/** The end offset of the indented block whose header line contains `start`, including a closing `end`. */
export function findIndentEnd(masked: string, start: number): number {
  const lineStart = masked.lastIndexOf("\n", start) + 1;
  const indent = masked.slice(lineStart).search(/\S/);
  const terminator = new RegExp(String.raw`\s*\n {${indent}}end\b|(?=\s*\n[ \t]{0,${indent}}[^\s)\]])`, "g");
  terminator.lastIndex = start;
  return terminator.exec(masked) ? terminator.lastIndex : masked.trimEnd().length;
}

export const countMatches = (text: string, pattern: RegExp): number => text.match(pattern)?.length ?? 0;
