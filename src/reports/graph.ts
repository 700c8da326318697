import { Graph, layout } from "@dagrejs/dagre";
import { type Batch, listTasks } from "../journal/state.js";
import { computeWaves } from "../plan/waves.js";
import type { GraphLayout, Point } from "./view-model.js";

const NODE = { width: 196, height: 52 };
const WAVE_GAP = 48;
/**
 * Dagre adds a node wherever an edge crosses a wave, and its crossing minimisation is superlinear. Above this many
 * nodes it orders each wave in one pass, and edges that skip a wave are drawn straight.
 */
const MAX_OPTIMIZED_NODE_COUNT = 500;

/** The batch's dependency graph, with a column for each wave. */
export function layoutGraph(batch: Batch): GraphLayout {
  const tasks = listTasks(batch);
  const waves = computeWaves(tasks);
  const waveIndexById = new Map(waves.flatMap((ids, wave) => ids.map((id) => [id, wave] as const)));
  const edges = tasks.flatMap(({ id: to, dependsOn }) =>
    dependsOn
      .filter((from) => waveIndexById.has(from))
      .map((from) => ({ from, to, span: (waveIndexById.get(to) ?? 0) - (waveIndexById.get(from) ?? 0) })),
  );
  const isLarge = edges.reduce((size, edge) => size + edge.span, tasks.length) > MAX_OPTIMIZED_NODE_COUNT;

  const graph = new Graph();
  graph.setGraph({ rankdir: "LR", ranker: "tight-tree", ranksep: WAVE_GAP, nodesep: 14, edgesep: 8 });
  for (const id of waveIndexById.keys()) graph.setNode(getNodeKey(id), { ...NODE });
  // An edge exactly as long as the waves that it spans keeps each task in its wave's column.
  for (const { from, to, span } of edges)
    if (!isLarge || span === 1) graph.setEdge(getNodeKey(from), getNodeKey(to), { minlen: span });
  layout(graph, { disableOptimalOrderHeuristic: isLarge });

  const getWaveX = (wave: number): number => wave * (NODE.width + WAVE_GAP);
  const getAnchorPoint = (id: string): Point => ({
    x: getWaveX(waveIndexById.get(id) ?? 0),
    y: graph.node(getNodeKey(id)).y,
  });
  const routeEdge = (from: string, to: string): Point[] => {
    const bends: Point[] = graph.edge(getNodeKey(from), getNodeKey(to))?.points.slice(1, -1) ?? [];
    const crossings = bends.filter((_bend, index) => index % 2 === 1);
    const across = crossings.flatMap(({ y }, index) => {
      const x = getWaveX((waveIndexById.get(from) ?? 0) + index + 1);
      return [x, x + NODE.width].map((side) => ({ x: side, y }));
    });
    return [{ x: getAnchorPoint(from).x + NODE.width, y: getAnchorPoint(from).y }, ...across, getAnchorPoint(to)];
  };
  return {
    width: Math.max(0, getWaveX(waves.length) - WAVE_GAP),
    height: tasks.length > 0 ? graph.graph().height : 0,
    node: NODE,
    waves: waves.map((_ids, wave) => getWaveX(wave)),
    nodes: [...waveIndexById.keys()].map((id) => ({
      id,
      x: getAnchorPoint(id).x,
      y: getAnchorPoint(id).y - NODE.height / 2,
    })),
    edges: edges.map(({ from, to }) => ({ from, to, points: routeEdge(from, to) })),
  };
}

/** Dagre keeps nodes in plain objects, where an ID such as "constructor" is taken. */
const getNodeKey = (id: string): string => `task ${id}`;
