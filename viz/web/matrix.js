// A dense graph as a table: the cell in a row and a column is the edge from one agent to the other.
import { font, paintCross, shortened } from "coordlab/paint";
import { DIMMED, EDGES } from "coordlab/palette";

// A cross, an outline for a dashed band, or else a filled square.
function paintCell(ctx, { bend, band, dash, graded, cross }, strength, { x, y }, cell) {
  const size = Math.max(1, cell * (graded ? 0.25 + 0.4 * strength : bend ? 0.5 : 0.9));
  if (cross) paintCross(ctx, { x, y }, 0.4 * size);
  else ctx[band && dash.length ? "strokeRect" : "fillRect"](x - size / 2, y - size / 2, size, size);
}

export class Matrix {
  constructor(stage) {
    const { width, height, view } = stage;
    const side = Math.min(width - 70, height - 30);
    this.stage = stage;
    this.numbers = stage.nodes.map(([number]) => number);
    this.cell = (view.scale * side) / this.numbers.length;
    this.left = view.x + view.scale * ((width - side) / 2 + 25);
    this.top = view.y + view.scale * 24;
  }

  draw(ctx) {
    const { cell, left, top, numbers, stage } = this;
    const rows = new Map(numbers.map((number, row) => [number, row]));
    const edges = stage.visibleEdges().filter(({ leaving }) => !leaving);
    Object.assign(ctx, { strokeStyle: stage.colours.line, lineWidth: 1 });
    ctx.strokeRect(left, top, cell * numbers.length, cell * numbers.length);
    for (const [kind, style] of Object.entries(EDGES)) {
      ctx.fillStyle = ctx.strokeStyle = stage.colours[style.colour];
      for (const edge of edges.filter((each) => each.kind === kind)) {
        const [a, b] = [edge.source, edge.target].map((number) => (rows.get(number) + 0.5) * cell);
        const dimmed = stage.isDimmed(edge) || (style.link && stage.shown.includes("flow"));
        ctx.globalAlpha = (style.graded ? 1 : edge.strength) * (dimmed ? DIMMED : 1);
        paintCell(ctx, style, edge.strength, { x: left + b, y: top + a }, cell);
        if (!style.arrow) paintCell(ctx, style, edge.strength, { x: left + a, y: top + b }, cell);
      }
    }
    Object.assign(ctx, { globalAlpha: 1, fillStyle: stage.colours.ink, font: font(12), textBaseline: "middle" });
    for (let k = 0, every = Math.ceil(20 / cell); k < numbers.length; k += every) {
      const [label, along] = [shortened(stage.places.get(numbers[k]).label, 12), (k + 0.5) * cell];
      Object.assign(ctx, { textAlign: "right" }).fillText(label, left - 5, top + along, left - 8);
      Object.assign(ctx, { textAlign: "center" }).fillText(label, left + along, top - 10, every * cell - 2);
    }
  }

  // What lies under the pointer. A row's label or a cell on the diagonal selects an agent; any other cell, an edge.
  at(x, y) {
    const [from, to] = [y - this.top, x - this.left].map((offset) => this.numbers[Math.floor(offset / this.cell)]);
    if (from && (from === to || (x < this.left && x > this.left - 50)))
      return { kind: "agent", numbers: [from], near: from };
    return from && to ? { kind: "edge", numbers: [from, to] } : null;
  }
}
