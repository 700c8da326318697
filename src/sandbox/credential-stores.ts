import { join } from "node:path";
import { getHomeDirectory } from "../support/paths.js";

/** Relative to the home directory. */
const HOME_STORES = [
  ...[".ssh", ".gnupg", ".netrc", ".git-credentials", ".pgpass", ".my.cnf", ".pypirc", ".password-store"],
  ...[".aws", ".azure", ".kube", ".oci", ".fly", ".vault-token", ".docker/config.json", ".gem/credentials"],
  ...[".terraform.d/credentials.tfrc.json", ".pulumi/credentials.json", ".cache/huggingface/token"],
  ...[".cargo/credentials", ".cargo/credentials.toml", ".git-credential-cache", ".cache/git/credential"],
  ...[".gemini", ".qwen", ".copilot", ".local/share/opencode/auth.json", ".local/share/keyrings"],
  ...[".bash_history", ".mozilla", ".1password", ".local/state/watchman"],
  ...["Library/Cookies", "Library/Application Support/Google/Chrome", "Library/Application Support/Firefox"],
];

/** Relative to XDG_CONFIG_HOME. */
const CONFIG_STORES = [
  ...["gh", "hub", "glab-cli", "git/credentials", "github-copilot", "gcloud", "doctl", "op", "sops", "rclone"],
  ...["temporalio", "stripe", ".wrangler", "google-chrome", "chromium"],
  // The POSIX sh file that replaces other shell profiles is not valid in fish.
  "fish",
];

/** Relative to XDG_RUNTIME_DIR: services that hold keys, or that start processes outside the sandbox. */
const RUNTIME_SOCKETS = ["bus", "systemd", "keyring", "gcr", "gnupg", "ssh-agent.socket", "openssh_agent"];

/** Variables whose value is the path of a credential store. */
const STORE_VARIABLES = [
  ...["SSH_AUTH_SOCK", "GNUPGHOME", "NETRC", "GH_CONFIG_DIR", "KUBECONFIG", "PGPASSFILE", "AZURE_CONFIG_DIR"],
  ...["AWS_SHARED_CREDENTIALS_FILE", "CLOUDSDK_CONFIG", "GOOGLE_APPLICATION_CREDENTIALS"],
];

/** They often export tokens, which a login shell would add back to a filtered environment. */
const SHELL_PROFILES = [".profile", ".bash_profile", ".bash_login", ".bashrc", ".bash_aliases", ".bash_logout"];
const ZSH_PROFILES = [".zshenv", ".zprofile", ".zshrc", ".zlogin", ".zlogout"];

/** ZDOTDIR is often set without `export`, so its conventional value is included too. */
const listZshDirectories = (env: NodeJS.ProcessEnv): string[] => {
  const home = getHomeDirectory(env);
  return [...new Set([home, env.ZDOTDIR || home, join(env.XDG_CONFIG_HOME || join(home, ".config"), "zsh")])];
};

const getRuntimeDirectory = (env: NodeJS.ProcessEnv): string =>
  env.XDG_RUNTIME_DIR ?? `/run/user/${process.getuid?.()}`;

/** The paths that no sandboxed process may read. They need not exist. */
export function listCredentialStores(env: NodeJS.ProcessEnv): string[] {
  const home = getHomeDirectory(env);
  return [
    ...HOME_STORES.map((name) => join(home, name)),
    ...CONFIG_STORES.map((name) => join(env.XDG_CONFIG_HOME || join(home, ".config"), name)),
    join(env.XDG_DATA_HOME || join(home, ".local/share"), "fish/fish_history"),
    ...listZshDirectories(env).flatMap((directory) =>
      [".zsh_history", ".zhistory"].map((name) => join(directory, name)),
    ),
    ...RUNTIME_SOCKETS.map((name) => join(getRuntimeDirectory(env), name)),
    ...STORE_VARIABLES.flatMap((name) => env[name] || []),
    join(env.TMUX_TMPDIR || "/tmp", `tmux-${process.getuid?.()}`),
  ];
}

/** A container engine reads and writes host paths for its client, so access to one bypasses the sandbox. */
export function listContainerSockets(env: NodeJS.ProcessEnv): string[] {
  return [
    ...["/var/run/docker.sock", "/run/podman/podman.sock"],
    ...["docker.sock", "podman/podman.sock"].map((name) => join(getRuntimeDirectory(env), name)),
    join(getHomeDirectory(env), ".docker/desktop/docker.sock"),
    ...(env.DOCKER_HOST?.match(/^unix:\/\/(.+)/)?.slice(1) ?? []),
  ];
}

export const listShellProfiles = (env: NodeJS.ProcessEnv): string[] => [
  ...SHELL_PROFILES.map((name) => join(getHomeDirectory(env), name)),
  ...listZshDirectories(env).flatMap((directory) => ZSH_PROFILES.map((name) => join(directory, name))),
];
