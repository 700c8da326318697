import type { VNode } from "preact";
import { capitalizeText } from "../components/format.js";
import { Icon } from "../components/icons.js";
import { Pill } from "../components/primitives.js";
import type { Feed } from "../data/feed.js";
import { formatHref, type Route } from "../data/route.js";
import { switchTheme } from "../data/theme.js";

export const VIEWS = ["overview", "graph", "batches"];

export function TopBar({ feed, route, onHelp }: { feed: Feed; route: Route; onHelp(): void }): VNode {
  return (
    <header class="top">
      <a class="brand" href={formatHref({})} aria-label="Orchard: the latest batch">
        <img src="/assets/icon.svg" alt="" width="20" height="20" />
        <span class="clipped">{feed.project}</span>
      </a>
      <nav class="tabs" aria-label="Views">
        {VIEWS.map((view) => (
          <a
            key={view}
            href={formatHref({ batch: route.batch, view })}
            aria-current={view === (route.view ?? VIEWS[0])}
          >
            {capitalizeText(view)}
          </a>
        ))}
      </nav>
      <span class="link" role="status">
        {!feed.online && <Pill tone="blocked">Reconnecting</Pill>}
      </span>
      <button type="button" class="quiet square wide-only" aria-label="Keyboard shortcuts" onClick={onHelp}>
        <Icon name="keys" />
      </button>
      <button type="button" class="quiet square" aria-label="Switch between light and dark" onClick={switchTheme}>
        <Icon name="theme" />
      </button>
    </header>
  );
}
