import type { Readable } from "node:stream";

/** Calls `onLines` with chunks of complete lines, each truncated to `maxLineLength`. Returns a flush function. */
export function readLines(stream: Readable, maxLineLength: number, onLines: (text: string) => void): () => void {
  let partialLine = "";
  const truncateLine = (line: string): string =>
    line.length > maxLineLength ? `${line.slice(0, maxLineLength)}…` : line;
  const appendToLine = (text: string): string =>
    partialLine.length > maxLineLength ? partialLine : truncateLine(partialLine + text);

  stream.setEncoding("utf8").on("data", (chunk: string) => {
    const [firstNewline, lastNewline] = [chunk.indexOf("\n"), chunk.lastIndexOf("\n")];
    if (firstNewline < 0) {
      partialLine = appendToLine(chunk);
      return;
    }
    const rest = chunk.slice(firstNewline, lastNewline + 1);
    const text =
      appendToLine(chunk.slice(0, firstNewline)) +
      (rest.length > maxLineLength ? rest.split("\n").map(truncateLine).join("\n") : rest);
    partialLine = truncateLine(chunk.slice(lastNewline + 1));
    onLines(text);
  });

  return function flush(): void {
    if (partialLine) onLines(`${partialLine}\n`);
    partialLine = "";
  };
}
