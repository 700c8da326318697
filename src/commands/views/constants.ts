export const DEFAULT_PORT = 8099;
export const SHELLS = ["bash", "zsh", "fish"] as const;
