import type { VNode } from "preact";
import type { Batch } from "../../src/journal/state.js";
import { formatTime } from "../components/format.js";
import { Section } from "../components/primitives.js";

export function Notices({ notices }: Pick<Batch, "notices">): VNode | null {
  if (notices.length === 0) return null;
  return (
    <Section title="Notices" count={notices.length}>
      <ul class="card notices">
        {notices.toReversed().map(({ at, text, id }) => (
          <li key={`${at} ${id} ${text}`}>
            <span class="faint">{formatTime(at)}</span>
            <span>
              {id && <span class="id">{id} </span>}
              {text}
            </span>
          </li>
        ))}
      </ul>
    </Section>
  );
}
