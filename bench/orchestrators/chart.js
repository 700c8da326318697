const [WIDTH, LEFT, RIGHT, TOP, BAR, GAP] = [720, 80, 60, 44, 13, 14];
const [BOUND, OURS, PEER] = ["#b6bcc4", "#1f8a4c", "#d9822b"];

const renderLabel = (x, y, text, anchor = "start") => `<text x="${x}" y="${y}" text-anchor="${anchor}">${text}</text>`;
const renderBar = (x, y, width, colour) =>
  `<rect x="${x}" y="${y}" width="${width.toFixed(1)}" height="${BAR - 2}" rx="2" fill="${colour}"/>`;

/** An SVG with a group of bars for each workload: its bound, Orchard and the faster peer. */
export function renderChart(results) {
  const groups = results.map(({ workload, ours, peers }) => ({
    name: workload.name,
    bars: [
      { name: "Bound", wall: workload.bound, colour: BOUND },
      { ...ours, colour: OURS },
      ...peers.slice(0, 1).map((peer) => ({ ...peer, colour: PEER })),
    ],
  }));
  const scale = (WIDTH - LEFT - RIGHT) / Math.max(...groups.flatMap(({ bars }) => bars.map(({ wall }) => wall)));
  const shapes = groups[0].bars.flatMap(({ name, colour }, index) => [
    renderBar(LEFT + index * 100, 16, BAR - 2, colour),
    renderLabel(LEFT + index * 100 + 16, 26, name),
  ]);
  let y = TOP;
  for (const { name, bars } of groups) {
    shapes.push(renderLabel(LEFT - 10, y + (bars.length * BAR) / 2 + 3, name, "end"));
    for (const { wall, colour } of bars) {
      shapes.push(renderBar(LEFT, y, wall * scale, colour));
      shapes.push(renderLabel(Math.round(LEFT + wall * scale + 5), y + 10, `${wall.toFixed(1)} s`));
      y += BAR;
    }
    y += GAP;
  }
  return `<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 ${WIDTH} ${y}" width="${WIDTH}" role="img" font-family="sans-serif" font-size="12" fill="#24292f">
<title>Seconds from /orch all until every task has landed, with a scripted model</title>
<rect width="100%" height="100%" rx="6" fill="#fff"/>
${shapes.join("\n")}
</svg>
`;
}
