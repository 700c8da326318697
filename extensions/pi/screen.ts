import type { EntryRenderer, ExtensionAPI, ExtensionContext, Theme } from "@earendil-works/pi-coding-agent";
import { stripControlCharacters } from "../../src/support/text.js";

/** pi's own plain-text component. Only the loader can import it. */
export type TextComponent = (text: string) => ReturnType<EntryRenderer>;
export type NotificationLevel = "info" | "warning" | "error";

interface ScreenMessage {
  text: string;
  level: NotificationLevel;
}

const KEY = "orchard";

/** The extension's output. pi's API throws after the session ends, so the methods do nothing once `ctx` is undefined. */
export class Screen {
  ctx: ExtensionContext | undefined;
  readonly #pi: ExtensionAPI;
  #widget = "";

  constructor(pi: ExtensionAPI, component: TextComponent) {
    this.#pi = pi;
    // As plain text: pi would read a task's title or an agent's words as Markdown.
    const render = (message: ScreenMessage | undefined, theme: Theme): ReturnType<TextComponent> =>
      message && component(message.level === "info" ? message.text : theme.fg(message.level, message.text));
    pi.registerEntryRenderer?.<ScreenMessage>(KEY, (entry, _options, theme) => render(entry.data, theme));
    pi.registerMessageRenderer<ScreenMessage>(KEY, (message, _options, theme) => render(message.details, theme));
  }

  /** For the user alone. In the terminal, a notification would be dimmed, and replaced by the next one. */
  print(raw: string, level: NotificationLevel = "info"): void {
    const text = stripControlCharacters(raw).trimEnd();
    if (!this.ctx || !text) return;
    if (!this.ctx.hasUI) console.error(text);
    else if (this.ctx.mode === "tui" && "registerEntryRenderer" in this.#pi) this.#pi.appendEntry(KEY, { text, level });
    else this.ctx.ui.notify(text, level);
  }

  /** For the user and the session's model. With a `briefing`, which the user does not see, the model is called. */
  post(raw: string, level: NotificationLevel, briefing?: string): void {
    if (!this.ctx) return;
    const text = stripControlCharacters(raw);
    if (this.ctx.mode !== "tui") this.ctx.ui.notify(text, level);
    this.#pi.sendMessage(
      { customType: KEY, content: briefing ?? text, display: true, details: { text, level } },
      { triggerTurn: briefing !== undefined, deliverAs: "followUp" },
    );
  }

  widget(lines: string[]): void {
    if (lines.join("\n") === this.#widget) return;
    this.#widget = lines.join("\n");
    this.ctx?.ui.setWidget(KEY, lines.length > 0 ? lines : undefined);
  }

  setStatus(text: string | undefined): void {
    this.ctx?.ui.setStatus(KEY, text);
  }
}
