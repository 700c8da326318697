import { expect, test } from "vitest";
import { listCredentialStores, listShellProfiles } from "../../src/sandbox/credential-stores.ts";

test("POSIX shell profiles are replaced, and fish's files and shell history are hidden", () => {
  const env = { HOME: "/home/user", ZDOTDIR: "/zsh" };
  const profiles = ["/home/user/.bash_aliases", "/home/user/.zlogin", "/zsh/.zshrc"];
  const stores = ["/home/user/.config/fish", "/home/user/.local/share/fish/fish_history", "/zsh/.zsh_history"];
  expect(listShellProfiles(env)).toEqual(expect.arrayContaining(profiles));
  expect(listCredentialStores(env)).toEqual(expect.arrayContaining(stores));
});
