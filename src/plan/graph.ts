export interface Vertex {
  id: string;
  dependsOn: readonly string[];
}

/** The fields of a task that determine its order. */
interface DependentTask {
  id: string;
  dependencies: readonly { id: string; soft: boolean }[];
}

/** Returns the unique IDs of the hard dependencies. */
export function listHardDependencyIds({ dependencies }: DependentTask): string[] {
  const ids = dependencies.filter(({ soft }) => !soft).map(({ id }) => id);
  return ids.length > 1 ? [...new Set(ids)] : ids;
}

export const listSoftDependencyIds = (task: DependentTask): string[] =>
  task.dependencies.filter(({ soft }) => soft).map(({ id }) => id);

export const toVertex = (task: DependentTask): Vertex => ({ id: task.id, dependsOn: listHardDependencyIds(task) });

/**
 * Returns the components in topological order. In an acyclic graph, each has one member. This is Tarjan's algorithm
 * with an explicit stack, because a long chain would overflow the call stack.
 */
export function findStronglyConnectedComponents(vertices: readonly Vertex[]): string[][] {
  const nodes = new Map(
    vertices.map(({ id, dependsOn }) => [id, { id, dependsOn, index: -1, low: -1, edge: 0, open: false }]),
  );
  const groups: string[][] = [];
  const pending: { id: string; open: boolean }[] = [];
  for (const start of nodes.values()) {
    const path = start.index < 0 ? [start] : [];
    for (let node = path.at(-1); node; node = path.at(-1)) {
      if (node.index < 0) {
        node.index = node.low = pending.push(node) - 1;
        node.open = true;
      }
      if (node.edge < node.dependsOn.length) {
        const next = nodes.get(node.dependsOn[node.edge++] ?? "");
        if (next && next.index < 0) path.push(next);
        else if (next?.open) node.low = Math.min(node.low, next.index);
        continue;
      }
      path.pop();
      const parent = path.at(-1);
      if (parent) parent.low = Math.min(parent.low, node.low);
      if (node.low < node.index) continue;
      const group = pending.splice(node.index);
      for (const member of group) member.open = false;
      groups.push(group.map(({ id }) => id));
    }
  }
  return groups;
}

/** A fast path: most backlogs are already in topological order, which also rules out a cycle. */
export function isTopologicallySorted(vertices: readonly Vertex[]): boolean {
  const needed = new Set<string>();
  return vertices.every(({ id, dependsOn }) => {
    for (const dependency of dependsOn) needed.add(dependency);
    return !needed.has(id);
  });
}

/** The vertices, each after those that it depends on. */
export function sortTopologically<V extends Vertex>(vertices: readonly V[]): readonly V[] {
  if (isTopologicallySorted(vertices)) return vertices;
  const byId = new Map(vertices.map((vertex) => [vertex.id, vertex]));
  return findStronglyConnectedComponents(vertices).flatMap((group) => group.flatMap((id) => byId.get(id) ?? []));
}

/** Builds the graph of hard dependencies, plus the soft dependencies that are not part of a cycle. */
export function buildOrderGraph(tasks: readonly DependentTask[]): Vertex[] {
  if (!tasks.some((task) => task.dependencies.some(({ soft }) => soft))) return tasks.map(toVertex);
  const all = tasks.map((task) => ({ id: task.id, dependsOn: [...new Set(task.dependencies.map(({ id }) => id))] }));
  if (isTopologicallySorted(all)) return all;
  const groupIndexById = new Map(
    findStronglyConnectedComponents(all).flatMap((group, index) => group.map((id) => [id, index] as const)),
  );
  return tasks.map((task) => {
    const soft = listSoftDependencyIds(task).filter((id) => groupIndexById.get(id) !== groupIndexById.get(task.id));
    return { id: task.id, dependsOn: [...new Set([...listHardDependencyIds(task), ...soft])] };
  });
}

/** Finds the shortest cycle through `start` within `group`, as `A, B, A`. Returns undefined if there is none. */
export function findCycle(start: string, group: ReadonlyMap<string, Vertex>): string[] | undefined {
  const predecessors = new Map<string, string>();
  const queue = [start];
  for (const id of queue) {
    for (const next of group.get(id)?.dependsOn ?? []) {
      if (predecessors.has(next) || !group.has(next)) continue;
      predecessors.set(next, id);
      queue.push(next);
    }
  }
  if (!predecessors.has(start)) return undefined;
  const path = [start];
  for (let id = predecessors.get(start); id && id !== start; id = predecessors.get(id)) path.push(id);
  return [start, ...path.reverse()];
}

/** `A → B → C`, without the middle of a very long one. */
export const formatChain = (ids: readonly string[]): string =>
  (ids.length > 30 ? [...ids.slice(0, 20), `(${ids.length - 25} more)`, ...ids.slice(-5)] : ids).join(" → ");
