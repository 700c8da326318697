/**
 * Formats the steps with which the user runs `git <command>` on `branch` and then integrates it. They use a
 * worktree, because in the checkout git would refuse to overwrite the task files that were never committed.
 */
export function formatManualSteps(branch: string, command: string): string {
  const directory = `../${branch.replaceAll("/", "-")}`;
  return [
    `  git worktree add ${directory} ${branch}`,
    `  git -C ${directory} ${command}`,
    "Resolve any conflicts there, and commit. Then:",
    `  git worktree remove ${directory}`,
    "  orch integrate",
  ].join("\n");
}
