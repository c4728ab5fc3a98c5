// How edges, agents and tokens look. Each function paints what a Stage holds at one moment.
import { ACTIONS, DIMMED, EDGES, RING } from "coordlab/palette";
import { paintHoldings, paintPathEnds, paintToken } from "coordlab/resources";

export const MANY_EDGES = 400;
export const FAREWELL = 650; // How long, in ms, an ended token or a departed agent takes to fade.
const TICK = new Path2D("M-1 0 L-.3 .8 L1.1 -.9");
const CROSS = new Path2D("M-1 -1 L1 1 M-1 1 L1 -1");

export const clamp = (value, low, high) => Math.min(high, Math.max(low, value));
export const font = (size) => `600 ${size}px Inter, system-ui, sans-serif`;

// Cut the middle out of a long name, because similar names often differ only at the end.
export const shortened = (text, most) => (text.length > most ? `${text.slice(0, most - 4)}…${text.slice(-3)}` : text);

// The point at a share of the way through these points.
export function along(points, share) {
  const place = share * (points.length - 1);
  const k = Math.min(Math.floor(place), points.length - 2);
  const [a, b] = [points[k], points[k + 1]];
  return { x: a.x + (b.x - a.x) * (place - k), y: a.y + (b.y - a.y) * (place - k) };
}

function disc(ctx, x, y, radius) {
  ctx.beginPath();
  ctx.arc(x, y, radius, 0, 2 * Math.PI);
  return ctx;
}

export function paintEdges(ctx, stage, now) {
  const { colours, radius } = stage;
  const [crowded, count] = [stage.nodes.length > 25, stage.edges.size];
  const usual = crowded ? (count > MANY_EDGES ? 0.6 : 1.1) : clamp(radius / 11, 1.2, 2.2);
  const [all, flowing] = [stage.visibleEdges(), stage.shown.includes("flow")];
  ctx.lineJoin = "round";
  for (const [kind, style] of Object.entries(EDGES)) {
    ctx.setLineDash(count <= MANY_EDGES ? style.dash : []);
    for (const edge of all.filter((each) => each.kind === kind)) {
      const progress = clamp((now - edge.since) / edge.fade, 0, 1);
      const points = stage.course(edge);
      const news = style.link && progress < 1;
      const byStrength = style.link && stage.shown.includes("strength");
      const weight = style.graded ? 0.5 + 4 * edge.strength : byStrength ? 5 * edge.strength : edge.traffic;
      const rest = crowded && !style.band && !news ? Math.min(0.3 + 0.3 * weight, 0.9) : 1;
      const presence = edge.leaving ? 1 - progress : news ? 1 : progress;
      const swell = edge.leaving ? 1 : 1 + 6 * progress * (1 - progress); // A new edge catches the eye.
      ctx.strokeStyle = ctx.fillStyle = colours[!news ? style.colour : edge.leaving ? "bad" : "good"];
      ctx.globalAlpha =
        (stage.isDimmed(edge) ? DIMMED / 2 : flowing && style.link ? DIMMED : rest) *
        presence *
        Math.min(1, 1000 / count);
      ctx.lineWidth = style.band * radius * edge.strength || usual * Math.min(0.4 + 0.6 * weight, 5) * swell;
      ctx.beginPath();
      for (const { x, y } of points.length > 3 ? points : [points[0], points.at(-1)]) ctx.lineTo(x, y);
      ctx.stroke();
      if (style.arrow && count < 4000) paintArrow(ctx, points.at(-2), points.at(-1), clamp(radius * 0.55, 4, 13));
      if (style.cross) paintCross(ctx, along(points, 0.5), clamp(radius * 0.35, 3, 8));
    }
  }
  ctx.setLineDash([]);
}

function paintArrow(ctx, from, tip, size) {
  const angle = Math.atan2(tip.y - from.y, tip.x - from.x);
  ctx.beginPath();
  ctx.moveTo(tip.x + Math.cos(angle), tip.y + Math.sin(angle));
  for (const side of [angle - 0.4, angle + 0.4])
    ctx.lineTo(tip.x - size * Math.cos(side), tip.y - size * Math.sin(side));
  ctx.fill();
}

export function paintCross(ctx, { x, y }, reach) {
  ctx.save();
  ctx.transform(reach, 0, 0, reach, x, y);
  Object.assign(ctx, { lineWidth: 0.5 }).stroke(CROSS);
  ctx.restore();
}

// An agent that has left swells and fades.
export function paintLeavers(ctx, { leavers, colours }, now) {
  for (const { x, y, radius, since } of leavers) {
    const progress = clamp((now - since) / FAREWELL, 0, 1);
    Object.assign(ctx, { strokeStyle: colours.bad, lineWidth: 3, globalAlpha: 1 - progress });
    disc(ctx, x, y, radius * (1 + progress)).stroke();
  }
}

// Highlights the path. Also rings the agents that the selected agent trusts (solid) or distrusts (dashed).
export function paintPath(ctx, stage) {
  const { path, places, opinions, colours, nodes, lit, selected } = stage;
  for (const [number, opinion] of opinions.filter(([number]) => places.get(number)?.here)) {
    const { x, y, radius } = places.get(number);
    Object.assign(ctx, { strokeStyle: colours[opinion > 0 ? "good" : "bad"], lineWidth: 1 + 3 * Math.abs(opinion) });
    ctx.setLineDash(opinion > 0 ? [] : [5, 3]);
    disc(ctx, x, y, radius + 4).stroke();
  }
  ctx.setLineDash([]);
  const stops = path.map((number) => places.get(number)).filter(Boolean);
  Object.assign(ctx, { strokeStyle: colours.focus, fillStyle: colours.focus, lineWidth: 6, lineJoin: "round" });
  const hops = path
    .slice(1)
    .flatMap((to, k) => (to !== path[k] && places.has(to) && places.has(path[k]) ? [hop(stage, path[k], to)] : []));
  ctx.beginPath();
  for (const points of hops) points.forEach(({ x, y }, k) => ctx[k ? "lineTo" : "moveTo"](x, y));
  ctx.stroke();
  for (const { x, y, radius } of stops) disc(ctx, x, y, radius + 5).fill();
  if (lit < 0) return;
  Object.assign(ctx, { fillStyle: colours.ink, strokeStyle: ACTIONS[lit % ACTIONS.length][0], lineWidth: 4 });
  for (const { x, y, radius } of nodes.filter((node) => node[5].includes(lit)).map(([number]) => places.get(number)))
    disc(ctx, x, y, radius + 4).stroke();
  for (const points of selected ? hops : []) paintArrow(ctx, points.at(-2), points.at(-1), 16);
}

// The course of a hop: that of its link, or straight if the link has gone.
function hop(stage, a, b) {
  const joins = ({ source, target, kind }) =>
    EDGES[kind].link && [source, target].every((end) => end === a || end === b);
  const edge = [...stage.edges.values()].find(joins) ?? { source: a, target: b, kind: "peer" };
  return edge.source === a ? stage.course(edge) : stage.course(edge).reverse();
}

export function paintNodes(ctx, stage) {
  const { nodes, places, near, shown, colours, named, lit, path } = stage;
  Object.assign(ctx, { textAlign: "center", textBaseline: "middle" });
  const names = [];
  for (const [number, action, text, load, marked, held] of nodes) {
    const { x, y, label, radius } = places.get(number);
    const usual = action === null ? [colours.card, colours.ink] : ACTIONS[action % ACTIONS.length];
    const revealed = marked && shown.includes("marked");
    const [paint, lettering] = revealed ? [colours.ink, colours.card] : usual;
    ctx.fillStyle = paint;
    const matters = lit >= 0 ? held.includes(lit) || path.includes(number) : !near || near.has(number);
    const ringed = action === null && held.length > 0 && !revealed;
    const core = ringed ? (1 - RING) * radius : radius;
    ctx.globalAlpha = matters || revealed ? 1 : DIMMED;
    if (nodes.length > 1000 && radius < 5) {
      ctx.fillStyle = action !== null ? paint : load > 0.5 ? colours.peer : colours.ink;
      ctx.fillRect(x - radius * 0.7, y - radius * 0.7, radius * 1.4, radius * 1.4); // Too small to show more.
      continue;
    }
    disc(ctx, x, y, radius).fill();
    if (load && action === null && !revealed) {
      const level = Math.asin(1 - 2 * load); // The node fills from below, like a glass.
      ctx.fillStyle = colours.load;
      ctx.beginPath();
      ctx.arc(x, y, core, level, Math.PI - level);
      ctx.fill();
    }
    if (ringed) paintHoldings(ctx, stage, held, places.get(number));
    Object.assign(ctx, { strokeStyle: colours.ink, lineWidth: radius < 8 ? 0.8 : 1.4 });
    disc(ctx, x, y, radius).stroke();
    if (radius < (nodes.length > 12 ? 6 : 4) && !named) continue;
    const inside = action !== null ? text : named ? "" : label;
    const size = Math.min(radius * (inside.length > 2 ? 0.58 : 0.85), 1.2 * core);
    Object.assign(ctx, { fillStyle: lettering, font: font(Math.max(9, size)) });
    ctx.fillText(shortened(inside, 10), x, y + 1, 1.85 * core);
    if (action === null ? named : nodes.length <= 60) names.push([places.get(number), ctx.globalAlpha]);
  }
  paintNames(ctx, stage, names, paintPathEnds(ctx, stage, tokenSize(stage.radius)));
}

// A name stands above or below its agent, towards the rim of the picture. It moves if it would cover one of the
// `taken` labels there, and is left out if it finds no place. Bright names choose first.
function paintNames(ctx, { colours, radius: usual, width, height }, names, taken) {
  const size = clamp(usual * 0.7, 10, 14);
  Object.assign(ctx, { font: font(size), strokeStyle: colours.card, fillStyle: colours.ink });
  Object.assign(ctx, { lineWidth: 3, lineJoin: "round" });
  for (const [{ x, y, label, radius }, alpha] of names.sort(([a, u], [b, v]) => v - u || a.x - b.x)) {
    const text = shortened(label, 18);
    const half = ctx.measureText(text).width / 2;
    const across = x > 0 && x < width ? clamp(x, half, width - half) : x;
    const [side, gap] = [y < height / 2 - 1 ? -1 : 1, radius + size * 0.8];
    const isFree = (v) => taken.every(([a, b, c]) => Math.abs(a - across) > half + c || Math.abs(b - v) > size);
    const down = [gap, -gap, gap + size + 1, -gap - size - 1].map((offset) => y + side * offset).find(isFree);
    if (down === undefined) continue;
    taken.push([across, down, half + 3]);
    ctx.globalAlpha = alpha;
    ctx.strokeText(text, across, down);
    ctx.fillText(text, across, down);
  }
}

// Beside agents that have room for a name, a token has room for its letter.
export const tokenSize = (radius) => clamp(radius * 0.45, radius < 9 ? 2.2 : 5.5, 9);

export function paintTokens(ctx, stage, now) {
  const { tokens, near, selected, colours, lit } = stage;
  const size = tokenSize(stage.radius);
  for (const token of tokens.values()) {
    const { x, y } = token;
    ctx.globalAlpha = (lit >= 0 ? token.resource !== lit : near && !near.has(token.at)) ? DIMMED : 1;
    if (Number.isNaN(x)) continue;
    if (token.ended) paintEnding(ctx, token, colours, 0.75 * size, (now - token.since) / token.farewell);
    else paintToken(ctx, stage, token, size);
    if (selected?.kind === "token" && selected.numbers[0] === token.number) {
      disc(Object.assign(ctx, { strokeStyle: colours.ink, lineWidth: 2 }), x, y, size + 4).stroke();
    }
  }
}

// A tick that rises and fades, or a cross that swells.
function paintEnding(ctx, { state, x, y }, colours, size, progress) {
  const done = state === "completed";
  const reach = size * (done ? 1 : 1.3 + 1.5 * progress);
  ctx.save();
  ctx.transform(reach, 0, 0, reach, x, y - (done ? 3 * size * progress : 0));
  Object.assign(ctx, { strokeStyle: colours[done ? "good" : "bad"], lineWidth: 0.45 });
  ctx.globalAlpha *= 1 - progress * progress;
  ctx.stroke(done ? TICK : CROSS);
  ctx.restore();
}
