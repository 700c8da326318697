import { sortTopologically, type Vertex } from "./graph.js";

/** Each ID goes in the wave after its last dependency. A dependency that is not among the vertices counts as met. */
export function computeWaves(vertices: readonly Vertex[]): string[][] {
  const waveIndexById = new Map<string, number>();
  for (const { id, dependsOn } of sortTopologically(vertices)) {
    waveIndexById.set(
      id,
      dependsOn.reduce((wave, dependency) => Math.max(wave, (waveIndexById.get(dependency) ?? -1) + 1), 0),
    );
  }
  const waves: string[][] = Array.from(new Set(waveIndexById.values()), () => []);
  for (const { id } of vertices) waves[waveIndexById.get(id) ?? 0]?.push(id);
  return waves;
}

/** The chain of dependencies with the most weight, from first to last. No number of lanes can finish sooner. */
export function findCriticalPath<V extends Vertex>(
  vertices: readonly V[],
  weight: (vertex: V) => number = () => 1,
): string[] {
  type Chain = { id: string; weight: number; before?: Chain };
  const pickHeavier = (a: Chain | undefined, b: Chain | undefined): Chain | undefined =>
    b && (!a || b.weight > a.weight) ? b : a;
  const chains = new Map<string, Chain>();
  for (const vertex of sortTopologically(vertices)) {
    const before = vertex.dependsOn.map((id) => chains.get(id)).reduce(pickHeavier, undefined);
    chains.set(vertex.id, { id: vertex.id, weight: weight(vertex) + (before?.weight ?? 0), before });
  }
  const path: string[] = [];
  for (let link = [...chains.values()].reduce<Chain | undefined>(pickHeavier, undefined); link; link = link.before)
    path.push(link.id);
  return path.reverse();
}
