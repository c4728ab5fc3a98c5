// A dense graph as a table: the cell in a row and a column is the edge from one agent to the other.

class Matrix {
  constructor(stage) {
    const { surface: { width, height }, view } = stage;
    this.stage = stage;
    this.numbers = stage.nodes.map(([number]) => number);
    this.rows = new Map(this.numbers.map((number, row) => [number, row]));
    const side = Math.min(width - 70, height - 30);
    this.cell = (view.scale * side) / this.numbers.length;
    this.left = view.x + view.scale * ((width - side) / 2 + 25);
    this.top = view.y + view.scale * 24;
  }

  draw(context) {
    const { cell, left, top, numbers, rows, stage } = this;
    const { colours, font } = stage.surface;
    context.strokeStyle = colours.line;
    context.lineWidth = 1;
    context.strokeRect(left, top, cell * numbers.length, cell * numbers.length);
    for (const [kind, { colour, band }] of Object.entries(EDGE_STYLES)) {
      context.fillStyle = colours[colour];
      const inset = cell * (kind === "constraint" ? 0 : band ? 0.08 : kind === "watches" || kind === "follows" ? 0.25 : 0.05);
      for (const [source, target, its, strength] of stage.hidden.has(kind) ? [] : [...stage.beneath, ...stage.shownEdges]) {
        if (its !== kind) continue;
        context.globalAlpha = strength * (stage.isDimmed(source, target) ? DIMMED : 1);
        for (const [a, b] of band || kind === "peer" ? [[source, target], [target, source]] : [[source, target]]) {
          context.fillRect(left + rows.get(b) * cell + inset, top + rows.get(a) * cell + inset, cell - 2 * inset, cell - 2 * inset);
        }
      }
    }
    Object.assign(context, { globalAlpha: 1, fillStyle: colours.ink, font: font(12), textBaseline: "middle" });
    const every = Math.ceil(20 / cell);
    numbers.forEach((number, k) => {
      if (k % every) return;
      const { label } = stage.places.get(number);
      context.textAlign = "right";
      context.fillText(shortened(label, 12), left - 5, top + (k + 0.5) * cell, left - 8);
      context.textAlign = "center";
      context.fillText(shortened(label, 12), left + (k + 0.5) * cell, top - 10, every * cell - 2);
    });
  }

  // A row's name and the diagonal stand for the agent.
  at(x, y) {
    const [from, to] = [y - this.top, x - this.left].map((offset) => this.numbers[Math.floor(offset / this.cell)]);
    if (from && (from === to || (x < this.left && x > this.left - 50))) return { kind: "agent", numbers: [from], near: from };
    return from && to ? { kind: "edge", numbers: [from, to] } : null;
  }
}
