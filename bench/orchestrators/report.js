// A result is { workload, ours, peers }: the medians of Orchard, and of each peer setting with the fastest first.
import { formatInteger, formatRatio, formatTable } from "../lib/statistics.js";

const formatSeconds = (value) => value.toFixed(1);

export const formatBoundTable = (results) =>
  formatTable([
    [
      ...["Workload", "Bound (s)", "Wall (s)", "Wall / bound", "Model calls", "Merge or supervisor calls"],
      ...["Sent to the model (kB)", "Peak, all processes (MB)", "Peak, batch process (MB)"],
    ],
    ...results.map(({ workload, ours }) => [
      ...[
        workload.name,
        formatSeconds(workload.bound),
        formatSeconds(ours.wall),
        formatRatio(ours.wall / workload.bound),
      ],
      ...[ours.calls, ours.extraCalls, ours.kB, ours.all, ours.batch].map(formatInteger),
    ]),
  ]);

/** Speed is against the faster setting. The columns after it give Orchard, then that setting. */
export function formatPeerTable(results) {
  const settings = results[0].peers.map(({ setting }) => setting).sort();
  const formatRow = ({ workload, ours, peers }) => {
    const [best] = peers;
    const formatPair = (key) => `${formatInteger(ours[key])} / ${formatInteger(best[key])}`;
    return [
      workload.name,
      formatSeconds(ours.wall),
      ...settings.map((setting) => formatSeconds(peers.find((peer) => peer.setting === setting)?.wall ?? Number.NaN)),
      formatRatio(best.wall / ours.wall, 1),
      `${formatSeconds(ours.wall - workload.bound)} / ${formatSeconds(best.wall - workload.bound)} = ${((ours.wall - workload.bound) / (best.wall - workload.bound)).toFixed(2)}`,
      ...["extraCalls", "kB", "all"].map(formatPair),
    ];
  };
  return formatTable([
    [
      ...["Workload", "Orchard (s)", ...settings.map((setting) => `Peer, ${setting} (s)`), "Speed"],
      ...["Above the bound (s)", "Merge or supervisor calls", "Sent to the model (kB)", "Peak, all processes (MB)"],
    ],
    ...results.map(formatRow),
  ]);
}
