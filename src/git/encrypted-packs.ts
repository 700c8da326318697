import { createCipheriv, createDecipheriv, randomBytes } from "node:crypto";
import { mkdirSync, mkdtempSync, rmSync } from "node:fs";
import { readFile } from "node:fs/promises";
import { join } from "node:path";
import { editCommit, type TreeEdits } from "./edit.js";
import type { Repo } from "./repo.js";
import { runGit } from "./run.js";

const PACK_DIRECTORY = ".orch-sealed";
const [CIPHER, KEY_BYTES, NONCE_BYTES, TAG_BYTES] = ["aes-256-gcm", 32, 12, 16] as const;
/** Code hosts reject large files. */
const PART_BYTES = 15_000_000;

export const generateEncryptionKey = (): string => randomBytes(KEY_BYTES).toString("base64");

/**
 * Commits that have passed no gate may contain secrets, so they are transferred as encrypted packs, which preserves
 * their IDs. A carrier is a commit that adds one encrypted pack to the previous carrier, or to an unencrypted base.
 */
export class EncryptedPackStore {
  /** The tip commit of each pack that this instance has encrypted or decrypted, oldest first. */
  private readonly commits: string[] = [];

  constructor(
    private readonly repo: Repo,
    private readonly key: string,
    /** The newest carrier, or the base. */
    public carrier: string,
  ) {}

  /** Returns a carrier for the objects of `commit` that the base and the earlier packs lack. */
  async encryptPack(commit: string): Promise<string> {
    if (commit === this.carrier || this.commits.includes(commit)) return this.carrier;
    const ciphertext = encrypt(this.key, Buffer.concat([Buffer.from(`${commit}\n`), await this.pack(commit)]));
    const parts: TreeEdits = {};
    for (let offset = 0; offset < ciphertext.length; offset += PART_BYTES) {
      const name = `${PACK_DIRECTORY}/${this.commits.length}/${String(offset).padStart(12, "0")}`;
      parts[name] = ciphertext.toString("base64", offset, offset + PART_BYTES);
    }
    this.carrier = await editCommit(this.repo, this.carrier, parts);
    this.commits.push(commit);
    return this.carrier;
  }

  /** Decrypts and unpacks the new packs of the fetched `carrier`. Returns the tip commit of the newest pack. */
  async open(carrier: string): Promise<string | undefined> {
    const { repo, commits } = this;
    if (carrier === this.carrier && commits.length > 0) return commits.at(-1);
    const paths = (await runGit(repo, ["ls-tree", "-r", "--name-only", carrier, "--", PACK_DIRECTORY])).split("\n");
    for (;;) {
      const parts = paths.filter((path) => path.startsWith(`${PACK_DIRECTORY}/${commits.length}/`));
      if (parts.length === 0) return commits.at(-1);
      const encodedParts = await Promise.all(
        parts.map((path) => runGit(repo, ["cat-file", "blob", `${carrier}:${path}`])),
      );
      const payload = decrypt(this.key, Buffer.concat(encodedParts.map((text) => Buffer.from(text, "base64"))));
      const headerEnd = payload.indexOf("\n");
      await runGit(repo, ["unpack-objects", "-q"], { input: payload.subarray(headerEnd + 1) });
      commits.push(payload.toString("utf8", 0, headerEnd));
      this.carrier = carrier;
    }
  }

  private async pack(commit: string): Promise<Buffer> {
    // Git moves the pack with rename(2), which it cannot do across file systems.
    mkdirSync(this.repo.store, { recursive: true });
    const name = join(mkdtempSync(join(this.repo.store, "parcel-")), "pack");
    try {
      const input = `${[commit, "--not", this.carrier, ...this.commits].join("\n")}\n`;
      const id = await runGit(this.repo, ["-c", "pack.packSizeLimit=0", "pack-objects", "-q", "--revs", name], {
        input,
      });
      return await readFile(`${name}-${id}.pack`);
    } finally {
      rmSync(join(name, ".."), { recursive: true, force: true });
    }
  }
}

function encrypt(key: string, plaintext: Buffer): Buffer {
  const nonce = randomBytes(NONCE_BYTES);
  const cipher = createCipheriv(CIPHER, Buffer.from(key, "base64"), nonce);
  return Buffer.concat([nonce, cipher.update(plaintext), cipher.final(), cipher.getAuthTag()]);
}

function decrypt(key: string, ciphertext: Buffer): Buffer {
  const decipher = createDecipheriv(CIPHER, Buffer.from(key, "base64"), ciphertext.subarray(0, NONCE_BYTES));
  decipher.setAuthTag(ciphertext.subarray(-TAG_BYTES));
  return Buffer.concat([decipher.update(ciphertext.subarray(NONCE_BYTES, -TAG_BYTES)), decipher.final()]);
}
