import { posix } from "node:path";
import { type ParseEntry, parse } from "shell-quote";
import { getDirectory, resolvePath } from "./paths.js";

export interface ShellCommand {
  /** The program and its arguments, without variable assignments and wrappers. */
  words: string[];
  directory: string;
  /** Whether the caller reads the command's output, as a test does with the program under test. */
  isCaptured: boolean;
}

const KEYWORD = /^(?:if|then|elif|else|do|while|until|!|\{|export|local|readonly|declare)$/;
const WRAPPER =
  /^(?:env|exec|time|timeout|command|builtin|nice|nohup|stdbuf|xargs|retry|npx|pnpx|bunx|uvx|corepack|cross-env(?:-shell)?|dotenv|xvfb-run|c8|nyc)$/;
const SUBCOMMAND_WRAPPER =
  /^(?:(?:uv|poetry|pipenv|pdm|hatch|rye|pixi|pipx|conda|coverage) run|(?:bundle|npm|mise|direnv) (?:exec|x)|\S*python[\d.]* -m)$/;
const WRAPPER_VALUE_OPTION = /^(?:-[uskne]|--(?:with|group|extra|python|package|project|env-file|signal|reporter))$/;
const DIRECTORY_OPTION = /^(?:-C|--chdir|--directory)$/;

/** Lists the simple commands of the shell source `text`, which starts in `directory`. `scriptPath` is its `$0`. */
export function parseShell(text: string, directory: string, scriptPath = ""): ShellCommand[] {
  const commands: ShellCommand[] = [];
  const variables = new Map([["0", `/${scriptPath}`]]);
  const directoryStack: string[] = [];
  const expandVariables = (word: string): string =>
    word.replace(/\$\{(\w+)(?:\[0\])?(?::?[-=]([^}]*)|(%\/\*))?\}/g, (match, name: string, fallback, isDirname) => {
      const value = name === "PWD" ? `/${directory}` : variables.get(name === "BASH_SOURCE" ? "0" : name);
      return (value && isDirname ? posix.dirname(value) : value) ?? fallback ?? match;
    });
  const substituteCommand = (_match: string, source: string): string => {
    const [program, ...args] = tokenize(source).flatMap((token) =>
      typeof token === "string" ? expandVariables(token) : [],
    );
    const operand = resolvePath(directory, args.find((arg) => !arg.startsWith("-")) ?? "");
    if (program === "dirname") return `/${getDirectory(operand)}`;
    if (/^(?:cd|pwd|realpath|readlink|CDPATH=)$/.test(program ?? ""))
      return `/${program === "CDPATH=" ? resolvePath(directory, args.at(-2) ?? "") : operand}`;
    if (source.includes("--show-toplevel")) return "/";
    commands.push(...parseShell(source, directory, scriptPath).map((command) => ({ ...command, isCaptured: true })));
    return "SUBSTITUTION";
  };
  const addCommand = (rawWords: string[], isCaptured: boolean): void => {
    const words = rawWords.map(expandVariables);
    for (; KEYWORD.test(words[0] ?? "") || /^\w+=/.test(words[0] ?? ""); words.shift()) {
      const [, name, value = ""] = words[0]?.match(/^(\w+)=(.*)$/) ?? [];
      if (name) variables.set(name, value);
    }
    const [program, ...args] = words;
    if (program === "for") variables.set(args[0] ?? "", args.length > 3 ? `{${args.slice(2)}}` : (args[2] ?? ""));
    else if (program === "popd") directory = directoryStack.pop() ?? directory;
    else if (program === "cd" || program === "pushd") {
      if (program === "pushd") directoryStack.push(directory);
      const target = args.find((arg) => !/^-./.test(arg)) ?? "";
      const nextDirectory = target === "-" ? (variables.get("OLDPWD") ?? "") : target.includes("$") ? "/" : target;
      variables.set("OLDPWD", `/${directory}`);
      directory = resolvePath(directory, nextDirectory);
    } else if (program)
      commands.push(removeWrappers({ words: [...program.split(" "), ...args], directory, isCaptured }));
  };
  for (let line of text
    .replaceAll("\\\n", " ")
    .replace(/^\s*#.*/gm, "")
    .replace(/`([^`\n]*)`/g, "$($1)")
    .split(/\r?\n/)) {
    while (/\$\([^()]*\)/.test(line)) line = line.replace(/\$\(([^()]*)\)/, substituteCommand);
    const tokens = tokenize(line);
    let words: string[] = [];
    for (const [index, token] of tokens.entries()) {
      if (typeof token === "string") words.push(token);
      else if ("pattern" in token) words.push(token.pattern);
      else {
        const operator = "op" in token ? token.op : "";
        addCommand(words, operator === "|" && /^(?:grep|diff|cmp|jq)$/.test(String(tokens[index + 1])));
        // The operand of a redirection is not a program.
        words = /^[<>]/.test(operator) ? [":"] : [];
        if (operator === "(") directoryStack.push(directory);
        if (operator === ")") directory = directoryStack.pop() ?? directory;
      }
    }
    addCommand(words, false);
  }
  return commands;
}

function tokenize(line: string): ParseEntry[] {
  try {
    return parse(line, (name) => `\${${name}}`);
  } catch {
    return line.trim().split(/\s+/);
  }
}

function removeWrappers(command: ShellCommand): ShellCommand {
  const [program = ""] = command.words;
  const wrapperLength = WRAPPER.test(posix.basename(program))
    ? 1
    : SUBCOMMAND_WRAPPER.test(command.words.slice(0, 2).join(" "))
      ? 2
      : 0;
  if (wrapperLength === 0) return command;
  const words = command.words.slice(wrapperLength);
  let { directory } = command;
  while (/^-|^\w+=|^[\d.]+[smh]?$/.test(words[0] ?? "")) {
    const option = words.shift() ?? "";
    if (DIRECTORY_OPTION.test(option)) directory = resolvePath(directory, words.shift() ?? "");
    else if (WRAPPER_VALUE_OPTION.test(option)) words.shift();
  }
  return removeWrappers({ ...command, directory, words: [...(words[0]?.split(" ") ?? []), ...words.slice(1)] });
}

/** The values of the options in `args` that match `name`, given as `--name value` or `--name=value`. */
export const listOptionValues = (args: readonly string[], name: RegExp): string[] =>
  args.flatMap((arg, index) => {
    const [option = "", value = args[index + 1]] = arg.split(/=(.*)/);
    return name.test(option) && value ? value : [];
  });

/** The words of `args` that are neither options nor values of the options that match `valueOption`. */
export const listOperands = (args: readonly string[], valueOption: RegExp): string[] =>
  args.filter((arg, index) => !arg.startsWith("-") && !valueOption.test(args[index - 1] ?? ""));
