import { expect, test } from "vitest";
import { explainDenial } from "../../src/sandbox/denials.ts";

test.each([
  ["dash", "/bin/sh: 1: cannot create /home/u/.toolrc: Read-only file system", "/home/u/.toolrc"],
  ["bash", "/bin/bash: line 1: /home/u/.toolrc: Read-only file system", "/home/u/.toolrc"],
  ["zsh", "zsh:1: read-only file system: /home/u/.toolrc", "/home/u/.toolrc"],
  ["mkdir", "mkdir: cannot create directory ‘/home/u/my tool’: Read-only file system", "/home/u/my tool"],
  ["touch", "touch: cannot touch '../sibling/a': Read-only file system", "../sibling/a"],
  ["git", "error: could not lock config file /home/u/.gitconfig: Read-only file system", "/home/u/.gitconfig"],
  ["Node.js", "Error: EROFS: read-only file system, open '/home/u/a'\n    at open (/app/a.js:1:1)", "/home/u/a"],
  [
    "npm",
    "npm error code EROFS\nnpm error path /usr/lib/a\nnpm error rofs EROFS: read-only file system, mkdir '/usr/lib/a'",
    "/usr/lib/a",
  ],
  [
    "Python",
    `  File "/app/main.py", line 1, in <module>\nOSError: [Errno 30] Read-only file system: '/home/u/a'`,
    "/home/u/a",
  ],
  [
    "uv",
    "error: Failed to initialize cache at `/home/u/.cache/uv`\n  Caused by: Read-only file system (os error 30)",
    "/home/u/.cache/uv",
  ],
  [
    "cargo",
    "error: failed to create directory `/home/u/target`\n\nCaused by:\n  Read-only file system (os error 30)",
    "/home/u/target",
  ],
  ["Go", "go: mkdir /home/u/go: read-only file system", "/home/u/go"],
  ["Java", "java.io.FileNotFoundException: /home/u/a (Read-only file system)", "/home/u/a"],
])("a write that %s reports as denied is explained with its path", (_tool, output, path) => {
  expect(explainDenial(output)).toBe(
    `The sandbox denied a write to ${path}. To allow it, add the path to "sandboxPaths": { "write": […] } in orch.config.json.`,
  );
});

test("a denial with no path is still explained", () => {
  expect(explainDenial("Read-only file system (os error 30)")).toMatch(/^The sandbox denied a write\. .*sandboxPaths/);
});

test.each([
  "Cannot connect to the Docker daemon at unix:///var/run/docker.sock. Is the docker daemon running?",
  "permission denied while trying to connect to the Docker daemon socket at unix:///var/run/docker.sock",
])("%j is explained by the hidden socket", (output) => {
  expect(explainDenial(output)).toMatch(/Docker socket.*sandboxPaths/);
});

test.each(["", "cat: /etc/shadow: Permission denied", "ENOENT: no such file or directory, open '/a'"])(
  "%j is no denial",
  (output) => expect(explainDenial(output)).toBeUndefined(),
);
