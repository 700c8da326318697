import { existsSync, lstatSync, mkdirSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { isContained } from "../../worktrees/contained-path.js";

/** Parsing a larger file would block the event loop for every lane. */
const MAX_FILE_BYTES = 1024 * 1024;

/** A task directory in a worktree. An agent writes its files, so their size and file type are untrusted. */
export class TaskDirectory {
  readonly absolutePath: string;

  /** `relativePath` is relative to the worktree's `root`. */
  constructor(
    private readonly root: string,
    private readonly relativePath: string,
  ) {
    this.absolutePath = join(root, relativePath);
  }

  has(name: string): boolean {
    return existsSync(join(this.absolutePath, name));
  }

  read(name: string): string | undefined {
    const stat = lstatSync(join(this.absolutePath, name), { throwIfNoEntry: false });
    return stat?.isFile() && this.contains(name) && stat.size <= MAX_FILE_BYTES
      ? readFileSync(join(this.absolutePath, name), "utf8")
      : undefined;
  }

  write(name: string, text: string): void {
    if (this.read(name) === text) return;
    const file = join(this.absolutePath, name);
    if (!this.contains(name))
      throw new Error(
        `${this.relativePath}/${name} lies behind a symlink that leaves the lane. Replace that link with a directory.`,
      );
    mkdirSync(dirname(file), { recursive: true });
    if (!lstatSync(file, { throwIfNoEntry: false })?.isFile()) this.remove(name);
    writeFileSync(file, text);
  }

  remove(name: string): void {
    if (this.contains(name)) rmSync(join(this.absolutePath, name), { recursive: true, force: true });
  }

  private contains(name: string): boolean {
    return isContained(this.root, `${this.relativePath}/${name}`);
  }
}
