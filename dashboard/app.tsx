import type { VNode } from "preact";
import { useEffect, useMemo, useState } from "preact/hooks";
import { countTasksByState, listRequiredActions } from "../src/journal/selectors.js";
import type { Batch } from "../src/journal/state.js";
import type { GraphLayout } from "../src/reports/view-model.js";
import { useActions } from "./actions/use-actions.js";
import { Note } from "./components/primitives.js";
import { type ViewContext, viewContext } from "./components/view-context.js";
import { useQuery } from "./data/api.js";
import { useClock } from "./data/clock.js";
import { type Feed, useFeed } from "./data/feed.js";
import { moveFocus, useKeys } from "./data/keys.js";
import { formatHref, navigate, useRoute } from "./data/route.js";
import { switchTheme } from "./data/theme.js";
import type * as Panel from "./task/panel.js";
import { Batches } from "./views/batches.js";
import { Controls } from "./views/controls.js";
import { Graph } from "./views/graph.js";
import { Help } from "./views/help.js";
import { Lanes } from "./views/lanes.js";
import { Notices } from "./views/notices.js";
import { RequiredActions } from "./views/required-actions.js";
import { Summary } from "./views/summary.js";
import { TaskList } from "./views/task-list.js";
import { Timeline } from "./views/timeline.js";
import { TopBar, VIEWS } from "./views/top-bar.js";
import { Welcome } from "./views/welcome.js";

export function App(): VNode {
  const route = useRoute();
  const feed = useFeed(route.batch);
  const now = useClock(feed.batch);
  const { requestAction, overlay } = useActions(feed.batch);
  const [isHelpOpen, setHelpOpen] = useState(false);
  const panel = usePanel(feed.batch !== undefined);
  const isEarlierBatch = feed.batch?.id !== feed.latest;
  const context = useMemo<ViewContext>(
    () => ({
      taskHref: (task, tab) => formatHref({ ...route, task, tab }),
      requestAction: isEarlierBatch ? undefined : requestAction,
    }),
    [route.batch, route.view, isEarlierBatch],
  );
  useKeys({
    ...Object.fromEntries(VIEWS.map((view, index) => [index + 1, () => navigate({ view })])),
    j: () => moveFocus(1),
    k: () => moveFocus(-1),
    t: switchTheme,
    "?": () => setHelpOpen(true),
  });
  useEffect(() => {
    document.title = formatTitle(feed);
  }, [feed]);

  const task = route.task === undefined ? undefined : feed.batch?.tasks[route.task];
  return (
    <viewContext.Provider value={context}>
      <TopBar feed={feed} route={route} onHelp={() => setHelpOpen(true)} />
      <main class={route.view === "graph" ? "full" : ""}>
        {isEarlierBatch && route.view !== "batches" && (
          <p class="banner waiting">
            This is an earlier batch. <a href={formatHref({ view: route.view })}>Go to the latest</a>
          </p>
        )}
        <View name={route.view} feed={feed} now={now} />
      </main>
      {feed.batch && task && panel && (
        <panel.TaskPanel key={`${feed.batch.id} ${task.id}`} batch={feed.batch} task={task} tab={route.tab} now={now} />
      )}
      {isHelpOpen && <Help onClose={() => setHelpOpen(false)} />}
      {overlay}
    </viewContext.Provider>
  );
}

function View({ name, feed, now }: { name?: string; feed: Feed; now: number }): VNode | null {
  const { batch, critical } = feed;
  if (name === "batches")
    return <Batches version={`${feed.latest} ${batch?.state} ${batch && countTasksByState(batch).done}`} />;
  if (feed.error) return <p class="banner failed">{feed.error}</p>;
  if (!batch) return feed.project === undefined ? null : <Welcome />;
  if (name === "graph") return <LiveGraph batch={batch} critical={critical} />;
  return (
    <>
      <Summary batch={batch} now={now}>
        <Controls batch={batch} />
      </Summary>
      <RequiredActions batch={batch} />
      <Lanes batch={batch} now={now} />
      <Timeline batch={batch} critical={critical} now={now} />
      <TaskList batch={batch} now={now} />
      <Notices notices={batch.notices} />
    </>
  );
}

function LiveGraph({ batch, critical }: { batch: Batch; critical: string[] }): VNode {
  const { data, error } = useQuery<GraphLayout>("graph", { batch: batch.id }, batch.order.length);
  return data ? <Graph batch={batch} layout={data} critical={critical} /> : <Note>{error ?? "Laying out…"}</Note>;
}

/** Markdown and highlighting are most of the script, so they load after the first render. */
function usePanel(enabled: boolean): typeof Panel | undefined {
  const [panel, setPanel] = useState<typeof Panel>();
  useEffect(() => {
    if (enabled) void import("./task/panel.js").then(setPanel);
  }, [enabled]);
  return panel;
}

/** The document title includes the number of required actions, so it is visible in a background tab. */
function formatTitle({ batch, project = "Orchard" }: Feed): string {
  if (!batch) return project;
  const requiredActionCount = listRequiredActions(batch).length;
  return `${requiredActionCount > 0 ? `(${requiredActionCount}) ` : ""}${countTasksByState(batch).done}/${batch.order.length} · ${project}`;
}
