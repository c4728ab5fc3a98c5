// Where each agent belongs, from -1 to 1 each way, in each of the layouts.

// The first is the default.
function layouts(hasTraffic) {
  return { ...(hasTraffic && { traffic: "By traffic", ranks: "By rank" }), fixed: "Fixed places", matrix: "Matrix" };
}

// Each agent's level: the length of the longest chain of superiors above it.
function levels(numbers, edges) {
  const superiors = new Map(numbers.map((number) => [number, []]));
  for (const [source, target, kind] of edges) if (kind === "hierarchy") superiors.get(target).push(source);
  const found = new Map();
  const level = (number) => {
    if (!found.has(number)) found.set(number, 0).set(number, Math.max(-1, ...superiors.get(number).map(level)) + 1);
    return found.get(number);
  };
  numbers.forEach(level);
  return found;
}

// Superiors stand above. Each level is shifted aside by another share, so that many fit in.
function ranks(places, edges) {
  const level = levels(places.map(([number]) => number), edges);
  const deepest = Math.max(0, ...level.values());
  const rows = Array.from({ length: deepest + 1 }, () => []);
  for (const [number] of [...places].sort((a, b) => a[2][0] - b[2][0])) rows[level.get(number)].push(number);
  const spots = new Map(rows.flatMap((row, depth) => {
    const shift = deepest > 6 ? (0.5 + depth * 0.382) % 1 : 0.5;
    return row.map((number, k) => [number, [(2 * (k + shift)) / row.length - 1, deepest && (2 * depth) / deepest - 1]]);
  }));
  return { spots, note: `${deepest + 1} level${deepest ? "s" : ""}` };
}

function homes(mode, places, edges) {
  if (mode === "ranks") return ranks(places, edges);
  return { spots: new Map(places.map(([number, , now, first]) => [number, mode === "fixed" ? first : now])), note: "" };
}
