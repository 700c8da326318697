import { createContext } from "preact";
import { useContext } from "preact/hooks";

export type UserAction =
  "pause" | "resume" | "abort" | "integrate" | "retry" | "accept" | "skip" | "send" | "answer" | "run";

/** What differs between the live page and a report that is rendered with the same views. */
export interface ViewContext {
  taskHref(id: string, tab?: string): string;
  /** Undefined where the batch cannot be controlled: in a report, and for a batch that is not the latest. */
  requestAction?(action: UserAction, id?: string): void;
}

export const viewContext = createContext<ViewContext>({ taskHref: (id) => `#task-${id}` });

export const useViewContext = (): ViewContext => useContext(viewContext);
