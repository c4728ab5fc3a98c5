// The graph on a canvas. Frames arrive a step apart, and the stage makes the motion between them.
import { Matrix } from "coordlab/matrix";
import {
  FAREWELL,
  MANY_EDGES,
  along,
  clamp,
  paintEdges,
  paintLeavers,
  paintNodes,
  paintPath,
  paintTokens,
  tokenSize,
} from "coordlab/paint";
import { EDGES, SHEET } from "coordlab/palette";
import { litResource } from "coordlab/resources";
import { Viewport } from "coordlab/viewport";

const FADE = 900;
const DRIFT = 900;
const MOST_RADIUS = 28;
const MOST_NAMED = 100; // With more agents, names beside them would hide the graph.
const STEPS = Array.from({ length: 11 }, (_, k) => k / 10);

const keyOf = (a, b, bend) => (bend || a < b ? `${a},${b},${bend}` : `${b},${a},0`);
const toEdge = ([source, target, kind, strength, traffic = 1]) => ({ source, target, kind, strength, traffic });

export class Stage {
  places = new Map();
  edges = new Map();
  tokens = new Map();
  beneath = [];
  bends = {};
  overhang = 0;
  nodes = [];
  path = [];
  hidden = [];
  shown = [];
  opinions = [];
  leavers = [];
  resources = [];
  selected = null;
  busyUntil = 0;
  framesDrawn = 0;
  // Edges change seldom and agents once a step, so each has a hidden canvas that is redrawn only when needed.
  layers = [document.createElement("canvas"), document.createElement("canvas")];

  constructor(canvas, movable) {
    Object.assign(canvas, { stage: this });
    this.canvas = canvas;
    this.view = new Viewport(this, movable);
  }

  resize() {
    const [width, height, count] = [this.canvas.clientWidth, this.canvas.clientHeight, this.nodes.length || 1];
    const ratio = Math.min(2, window.devicePixelRatio);
    for (const each of [this.canvas, ...this.layers])
      Object.assign(each, { width: width * ratio, height: height * ratio });
    // Agents with nothing to show inside but a long name have it beside them, and are smaller to leave it room.
    const isLong = ([, label]) => label.length > 4;
    this.named = count <= MOST_NAMED && this.nodes[0]?.[1] === null && this.structure.agents.some(isLong);
    const rim = Math.min(MOST_RADIUS, 0.2 * Math.sqrt((width * height) / count), height / 11);
    const [, action, , load] = this.nodes[0] ?? [];
    const numberBeside = count <= 60 && width > 250 && (action !== null || load === null);
    const margin = rim + (this.named ? 30 : numberBeside ? 18 : 10);
    Object.assign(this, { width, height, ratio, rim, margin });
    this.fit();
    this.redraw();
  }

  // Agents grow with the sheet's smaller stretch, so that what is clear on the sheet is clear here too.
  fit() {
    const reach = (size, half) =>
      Math.max(1, Math.min(size / 2 - this.margin, (size / 2 - 2) / (1 + this.overhang / half)));
    Object.assign(this, { wide: reach(this.width, SHEET[0]), tall: reach(this.height, SHEET[1]) });
    const stretch = Math.min(this.wide / SHEET[0], this.tall / SHEET[1]);
    this.radius = Math.min(this.sheetRadius * stretch * (this.named ? 0.85 : 1), this.rim);
  }

  redraw(changes) {
    Object.assign(this, changes, { placesStale: true });
    this.wake(0);
  }

  // Shows a frame. `glide` is the time for tokens to move, in ms; 0 jumps straight there.
  show({ nodes, tokens, structure }, glide) {
    const [now, counted, rewired] = [performance.now(), this.nodes.length, structure !== this.structure];
    Object.assign(this, { nodes, structure, nodesStale: true });
    if (counted !== nodes.length) this.resize();
    if (!glide) [this.tokens, this.edges].forEach((each) => each.clear());
    if (rewired || !glide) {
      this.changeEdges(glide ? now : -Infinity, tokens.length ? FADE : clamp(3 * glide, 1, FADE));
      this.aim(glide > 0);
      this.mark(this.selected, this.path, this.opinions);
    }
    const [present, farewell] = [new Set(), Math.min(FAREWELL / (this.radius < 8 ? 3 : 1), 4 * glide)];
    for (const [number, at, from, state, resource] of tokens) {
      const [old, ended] = [this.tokens.get(number), state === "completed" || state === "expired"];
      present.add(number);
      if ((old?.at === at && old.state === state) || (ended && (!glide || nodes.length > 1000))) continue;
      const start = glide ? (old?.at ?? from) : at;
      this.tokens.set(number, { number, at, start, state, resource, ended, since: now, glide, farewell });
    }
    for (const [number, { ended, since }] of this.tokens) {
      if (!present.has(number) && !(ended && now - since < farewell)) this.tokens.delete(number);
    }
    this.wake(Math.max(glide, FAREWELL));
  }

  changeEdges(since, fade) {
    this.beneath = this.structure.beneath.map((edge) => ({ ...toEdge(edge), since: -Infinity, fade: 1 }));
    const wanted = new Map(this.structure.edges.map((edge) => [`${edge.slice(0, 3)}`, toEdge(edge)]));
    for (const [key, edge] of wanted) {
      const old = this.edges.get(key);
      this.edges.set(key, old && !old.leaving ? { ...old, ...edge } : { ...edge, since, fade });
    }
    for (const [key, edge] of this.edges) {
      if (!wanted.has(key) && !edge.leaving) Object.assign(edge, { leaving: true, since, fade });
    }
    Object.assign(this, { fadingUntil: since + fade, edgesStale: true });
    this.wake(fade);
  }

  // Shows another layout. Dragged agents go back, and the whole picture comes into view.
  arrange(mode) {
    this.mode = mode;
    for (const place of this.places.values()) place.held = null;
    this.view.set(1, 0, 0);
    if (this.structure) this.aim(true);
  }

  // Moves each agent towards its place. With many edges the agents jump, as redrawing the edges is slow.
  aim(smoothly) {
    const { agents, drawings } = this.structure;
    const [spots, sheetRadius, overhang, bends] = drawings[this.mode] ?? drawings.fixed;
    const aims = agents.map(([, , size], k) => [...spots[k], size]);
    Object.assign(this, { sheetRadius, overhang, bends });
    this.fit();
    if (smoothly && agents.every(([number], k) => `${this.places.get(number)?.to}` === `${aims[k]}`)) return;
    const present = new Set(agents.map(([number]) => number));
    for (const [number, place] of this.places) {
      if (smoothly && place.here && !present.has(number)) this.leavers.push({ ...place, since: performance.now() });
      place.here = present.has(number);
    }
    agents.forEach(([number, label], k) => {
      const place = this.places.get(number) ?? { now: [aims[k][0], aims[k][1], 0] };
      this.places.set(number, Object.assign(place, { label, here: true, from: place.now, to: aims[k] }));
    });
    this.redraw({ driftSince: smoothly && this.edges.size < 2 * MANY_EDGES ? performance.now() : -Infinity });
    this.wake(DRIFT);
  }

  // Lights up a path. Around a selected agent, all but its neighbours are dimmed.
  mark(selected, path, opinions) {
    const agent = selected?.kind === "agent" && selected.numbers[0];
    const near = agent ? new Set([agent, ...this.pairs(agent).flat(), ...opinions.map(([other]) => other)]) : null;
    this.edgesStale ||= `${[...(near ?? [])]}` !== `${[...(this.near ?? [])]}`;
    Object.assign(this, { selected, near, opinions, path: agent ? [agent] : path, nodesStale: true });
    this.wake(0);
  }

  isDimmed({ source, target }) {
    if (this.lit >= 0) return true;
    return Boolean(this.near) && ![source, target].includes(this.selected.numbers[0]);
  }

  visibleEdges() {
    const isOn = ({ kind }) =>
      EDGES[kind].switch ? this.shown.includes(EDGES[kind].switch) : !this.hidden.includes(kind);
    return [...this.beneath, ...this.edges.values()].filter(isOn);
  }

  // The ends of the edges: all of them, or those of one agent.
  pairs(agent) {
    const ends = this.visibleEdges().flatMap(({ source, target, leaving }) => (leaving ? [] : [[source, target]]));
    return [
      ...new Map(ends.filter((pair) => !agent || pair.includes(agent)).map((pair) => [`${pair}`, pair])).values(),
    ];
  }

  wake(milliseconds) {
    this.busyUntil = Math.max(this.busyUntil, performance.now() + milliseconds);
    this.scheduled ||= requestAnimationFrame(() => {
      const now = performance.now();
      this.scheduled = 0;
      if (!this.structure || !this.width || !this.height || !this.canvas.isConnected) return;
      this.draw(now);
      if (now < this.busyUntil || this.placesStale || this.edgesStale) this.wake(0);
    });
  }

  // Clears a canvas, copies the canvas `beneath` onto it, and returns its drawing context.
  cleared(canvas, beneath) {
    const ctx = Object.assign(canvas.getContext("2d"), { globalAlpha: 1 });
    ctx.setTransform(this.ratio, 0, 0, this.ratio, 0, 0);
    ctx.clearRect(0, 0, this.width, this.height);
    if (beneath) ctx.drawImage(beneath, 0, 0, this.width, this.height);
    return ctx;
  }

  draw(now) {
    const [edges, nodes] = this.layers;
    const lit = litResource(this);
    if (lit !== this.lit) Object.assign(this, { lit, edgesStale: true, edgesDue: 0 });
    this.framesDrawn++;
    // On a crowded stage, fading edges are redrawn less often than tokens move.
    if (this.placesStale || (this.edgesStale && now >= this.edgesDue)) {
      if (this.placesStale) this.movePlaces(now);
      for (const [key, edge] of this.edges) if (edge.leaving && now - edge.since >= edge.fade) this.edges.delete(key);
      if (this.mode !== "matrix") paintEdges(this.cleared(edges), this, now);
      this.edgesDue = now + (this.edges.size < MANY_EDGES ? 0 : this.edges.size / 12);
      Object.assign(this, { edgesStale: now < this.fadingUntil, nodesStale: true });
    }
    if (this.mode === "matrix") return new Matrix(this).draw(this.cleared(this.canvas));
    if (this.nodesStale) {
      const ctx = this.cleared(nodes, edges);
      paintPath(ctx, this);
      paintNodes(ctx, this);
      this.nodesStale = false;
    }
    this.moveTokens(now);
    this.leavers = this.leavers.filter(({ since }) => now - since < FAREWELL);
    const ctx = this.cleared(this.canvas, nodes);
    paintTokens(ctx, this, now);
    paintLeavers(ctx, this, now);
  }

  movePlaces(now) {
    const share = clamp((now - this.driftSince) / DRIFT, 0, 1);
    const { scale, x, y } = this.view;
    for (const place of this.places.values()) {
      place.now = place.to.map((to, k) => to + (place.from[k] - to) * (1 - share) ** 2);
      const [u, v] = place.held ?? place.now;
      place.x = x + scale * (this.width / 2 + u * this.wide);
      place.y = y + scale * (this.height / 2 + v * this.tall);
      place.radius = this.radius * place.now[2] * Math.sqrt(scale);
    }
    this.placesStale = share < 1;
  }

  // Tokens rest on the rim of their agent, each at an angle of its own.
  moveTokens(now) {
    const beyond = 0.7 * tokenSize(this.radius);
    for (const token of this.tokens.values()) {
      const share = token.glide ? clamp((now - token.since) / token.glide, 0, 1) : 1;
      const eased = share * share * (3 - 2 * share);
      const to = this.places.get(token.at);
      const from = this.places.get(token.start) ?? to;
      const between = (part) => from[part] + (to[part] - from[part]) * eased;
      const gone = !to || (token.ended && now - token.since > token.farewell);
      const bent = share < 1 && this.bends[keyOf(token.start, token.at, 0)];
      const { x, y } = bent && !gone ? along(this.way(token.start, token.at), eased) : {};
      token.x = gone ? NaN : (x ?? between("x")) + Math.cos(token.number * 2.4) * (between("radius") + beyond);
      token.y = gone ? NaN : (y ?? between("y")) + Math.sin(token.number * 2.4) * (between("radius") + beyond);
      token.working = token.state === "accepted" && (share === 1 || token.start === token.at);
    }
  }

  // Points from the centre of one agent to that of another, round any agents in between.
  way(source, target, bend = 0) {
    if (!bend && source > target) return this.way(target, source).reverse();
    const [a, b] = [this.places.get(source), this.places.get(target)];
    const detour = !a.held && !b.held && this.bends[keyOf(source, target, bend)];
    const offsets = detour || (bend ? STEPS.map((t) => 2000 * bend * t * (1 - t)) : [0, 0, 0]);
    const [dx, dy, skew] = [b.x - a.x, b.y - a.y, (this.wide * SHEET[1]) / (this.tall * SHEET[0])];
    return offsets.map((offset, k) => {
      const [t, aside] = [k / (offsets.length - 1), offset / 1000];
      return { x: a.x + t * dx + aside * dy * skew, y: a.y + t * dy - (aside * dx) / skew };
    });
  }

  // The points of an edge. A line stops at the rims of its agents.
  course({ source, target, kind }) {
    const points = this.way(source, target, EDGES[kind].bend);
    if (EDGES[kind].band) return points;
    return fromRim(fromRim(points, this.places.get(source)).reverse(), this.places.get(target)).reverse();
  }

  // What lies under the pointer: a token, else an agent, else an edge.
  at(x, y) {
    if (this.mode === "matrix") return new Matrix(this).at(x, y);
    const nearest = (things, distance, reach) => {
      let best = null;
      for (const thing of things) if (distance(thing) <= reach) [best, reach] = [thing, distance(thing)];
      return best;
    };
    const from = (point) => Math.hypot(point.x - x, point.y - y);
    const token = nearest(this.tokens.values(), from, tokenSize(this.radius) + 1);
    if (token) return { kind: "token", numbers: [token.number], near: token.at };
    const node = nearest(this.nodes, ([number]) => from(this.places.get(number)) - this.places.get(number).radius, 3);
    if (node) return { kind: "agent", numbers: [node[0]], near: node[0] };
    const edge = nearest(this.visibleEdges(), (each) => (each.leaving ? NaN : distanceTo(this.course(each), x, y)), 7);
    return edge && { kind: "edge", numbers: [edge.source, edge.target], line: edge.kind };
  }
}

// The points of a line that starts in an agent, from where it leaves the agent.
function fromRim(points, { x, y, radius }) {
  const away = (point) => Math.hypot(point.x - x, point.y - y);
  const first = points.findIndex((point) => away(point) > radius + 2);
  if (first < 1) return points;
  const pair = points.slice(first - 1, first + 1);
  return [along(pair, (radius + 2 - away(pair[0])) / (away(pair[1]) - away(pair[0]))), ...points.slice(first)];
}

// A point's distance from a line through these points.
function distanceTo(points, x, y) {
  const toPiece = (end, k) => {
    const [dx, dy] = [points[k].x - end.x, points[k].y - end.y];
    const share = clamp(((x - end.x) * dx + (y - end.y) * dy) / (dx * dx + dy * dy || 1), 0, 1);
    return Math.hypot(end.x + share * dx - x, end.y + share * dy - y);
  };
  return Math.min(...points.slice(1).map(toPiece));
}
