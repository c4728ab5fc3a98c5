// The graph. Frames arrive a step apart; the stage draws the motion between them.

// Okabe and Ito's palette, each with a readable colour for the action's name on top.
const ACTION_COLOURS = [
  ["#0072b2", "#fff"], ["#e69f00", "#111"], ["#009e73", "#fff"], ["#cc79a7", "#111"],
  ["#56b4e9", "#111"], ["#d55e00", "#fff"], ["#f0e442", "#111"], ["#777", "#fff"],
];
const EDGE_STYLES = {
  constraint: { colour: "band", band: 1.1 },
  evidence: { colour: "evidence", band: 0.6 },
  peer: { colour: "peer", dash: [5, 4] },
  hierarchy: { colour: "muted", arrow: true },
  watches: { colour: "ink", arrow: true, bend: 0.07 },
  follows: { colour: "follows", arrow: true, bend: 0.16, dash: [2, 4] },
};
const FADE = 700;
const DRIFT = 900;
const DIMMED = 0.15;
const MANY_EDGES = 400;
const FAREWELL = 650;
const TURN = 2 * Math.PI;

class Stage {
  constructor(label, onPick, movable = true) {
    this.places = new Map();
    this.edges = new Map();
    this.tokens = new Map();
    this.nodes = [];
    this.beneath = [];
    this.path = [];
    this.selected = this.near = null;
    this.hidden = new Set();
    this.mode = "traffic";
    this.busyUntil = 0;
    this.layer = document.createElement("canvas"); // Edges change seldom, so they are kept drawn.
    this.surface = new Surface(label, () => this.resize());
    this.element = this.surface.element;
    const canvas = this.surface.canvas;
    canvas.stage = this;
    this.view = movable ? new Viewport(this.surface, (x, y) => this.grab(x, y), () => this.redraw()) : { scale: 1, x: 0, y: 0 };
    canvas.addEventListener("click", (event) => this.view.dragged || onPick(this.at(event.offsetX, event.offsetY)));
    if (movable) canvas.addEventListener("dblclick", (event) => this.at(event.offsetX, event.offsetY) || this.arrange(this.mode));
    canvas.addEventListener("mousemove", (event) => {
      canvas.style.cursor = this.at(event.offsetX, event.offsetY) ? "pointer" : "";
    });
  }

  resize() {
    const { width, height, canvas } = this.surface;
    this.layer.width = canvas.width;
    this.layer.height = canvas.height;
    const count = Math.max(this.nodes.length, 1);
    this.radius = clamp(0.2 * Math.sqrt((width * height) / count), 3.5, Math.min(28, height / 11));
    const margin = this.radius + (count <= 30 ? 22 : 10);
    const tall = height / 2 - margin;
    this.wide = Math.min(width / 2 - margin, tall * (count <= 9 ? 1.5 : 2.3));
    this.tall = Math.min(tall, this.wide * 1.5);
    this.redraw();
  }

  redraw() {
    this.layerUntil = 0;
    this.layerStale = this.placesStale = true;
    this.wake(0);
  }

  // Shows another layout. Dragged agents go back, and the whole picture comes into view.
  arrange(mode) {
    this.mode = mode;
    for (const place of this.places.values()) place.held = null;
    this.view.set(1, 0, 0);
    this.aim(true);
  }

  // Sends each agent towards its place. A crowd jumps there, as its edges are slow to draw.
  aim(smoothly) {
    const { spots, note } = homes(this.mode, this.layout.places, this.shownEdges);
    for (const [number, label, , , size] of this.layout.places) {
      const to = [...spots.get(number), size];
      const place = this.places.get(number) ?? { now: to };
      this.places.set(number, Object.assign(place, { label, from: place.now, to }));
    }
    this.note = note;
    this.driftSince = smoothly && this.shownEdges.length < MANY_EDGES ? performance.now() : -Infinity;
    this.placesStale = true;
    this.wake(DRIFT);
  }

  drift(now) {
    const share = clamp((now - this.driftSince) / DRIFT, 0, 1);
    const [{ width, height }, { scale, x, y }] = [this.surface, this.view];
    for (const place of this.places.values()) {
      place.now = place.to.map((to, k) => to + (place.from[k] - to) * (1 - share) ** 2);
      const [u, v] = place.held ?? place.now;
      place.x = x + scale * (width / 2 + u * this.wide);
      place.y = y + scale * (height / 2 + v * this.tall);
      place.radius = this.radius * place.now[2] * Math.sqrt(scale);
    }
    this.layerStale = true;
    this.placesStale = share < 1;
  }

  grab(x, y) {
    const hit = this.at(x, y);
    return hit?.kind === "agent" && this.mode !== "matrix" && ((toX, toY) => {
      const { width, height } = this.surface;
      this.places.get(hit.near).held = [(clamp(toX, 0, width) - width / 2) / this.wide, (clamp(toY, 0, height) - height / 2) / this.tall];
      this.redraw();
    });
  }

  // Shows a frame. `glide` is the time for tokens to move, in ms; 0 jumps straight there.
  show(frame, glide) {
    const now = performance.now();
    const counted = this.nodes.length;
    this.nodes = frame.nodes;
    this.stride = clamp(frame.step - (this.step || 0), 1, 3); // At speed, endings must not pile up.
    this.step = frame.step;
    if (this.surface.width && counted !== this.nodes.length) this.resize();
    if (!glide || this.mode === "matrix") [this.tokens, this.edges].forEach((each) => each.clear());
    if (frame.edges !== this.shownEdges || !this.edges.size) this.changeEdges(frame.edges, glide && this.mode !== "matrix" ? now : -Infinity, Math.min(FADE, frame.tokens.length ? FADE : 3 * glide));
    const [rewired, moved] = [frame.edges !== this.shownEdges, frame.layout !== this.layout];
    [this.shownEdges, this.layout] = [frame.edges, frame.layout];
    if (moved || (rewired && this.mode === "ranks")) this.aim(glide > 0);
    if (rewired) this.mark(this.selected, this.path);

    const present = new Set();
    for (const [number, at, from, state] of frame.tokens) {
      const old = this.tokens.get(number);
      const start = !glide ? at : old ? old.at : from;
      const ended = state === "completed" || state === "expired";
      if (ended && !glide) continue;
      present.add(number);
      if (!old || old.at !== at || old.state !== state) this.tokens.set(number, { number, at, start, state, ended, since: now, glide });
    }
    for (const [number, token] of this.tokens) if (!present.has(number) && !token.ended) this.tokens.delete(number);
    this.wake(Math.max(glide, FAREWELL, FADE));
  }

  changeEdges(edges, now, fade) {
    const wanted = new Set();
    for (const [source, target, kind, strength] of edges) {
      const key = `${source} ${target} ${kind}`;
      const old = this.edges.get(key);
      wanted.add(key);
      if (old && !old.leaving) old.strength = strength;
      else this.edges.set(key, { source, target, kind, strength, since: now, fade, leaving: false });
    }
    for (const [key, edge] of this.edges) {
      if (!wanted.has(key) && !edge.leaving) Object.assign(edge, { leaving: true, since: now, fade });
    }
    this.layerUntil = now + fade;
    this.layerStale = true;
  }

  mark(selected, path) {
    this.selected = selected;
    this.path = path;
    const agent = selected?.kind === "agent" && selected.numbers[0];
    const near = agent ? new Set([agent, ...this.pairs(agent).flat()]) : null;
    this.layerStale ||= Boolean(near || this.near);
    this.near = near;
    this.wake(0);
  }

  isDimmed(...ends) {
    return Boolean(this.near) && !ends.includes(this.selected.numbers[0]);
  }

  // The ends of the edges that are drawn: all of them, or those of one agent.
  pairs(agent) {
    const mine = [...this.shownEdges, ...this.beneath].filter(([a, b, kind]) => !this.hidden.has(kind) && (!agent || a === agent || b === agent));
    return [...new Map(mine.map(([a, b]) => [`${a} ${b}`, [a, b]])).values()];
  }

  wake(milliseconds) {
    this.busyUntil = Math.max(this.busyUntil, performance.now() + milliseconds);
    if (this.scheduled) return;
    this.scheduled = true;
    requestAnimationFrame(() => {
      this.scheduled = false;
      const now = performance.now();
      if (!this.layout || !this.surface.width || !this.surface.height || !this.element.isConnected) return;
      this.draw(now);
      if (now < this.busyUntil) this.wake(0);
    });
  }

  draw(now) {
    const context = this.surface.clear();
    const moving = this.placesStale;
    if (moving) this.drift(now);
    this.framesDrawn = (this.framesDrawn || 0) + 1;
    if (this.mode === "matrix") return new Matrix(this).draw(context);
    // On a crowded stage, fading edges are redrawn less often than tokens move.
    const due = moving || this.edges.size < MANY_EDGES || now - (this.layerDrawn || 0) > 120 || now > this.layerUntil;
    if (this.layerStale && due) {
      this.drawEdges(this.surface.clear(this.layer.getContext("2d")), now);
      this.layerStale = now < this.layerUntil;
      this.layerDrawn = now;
    }
    context.drawImage(this.layer, 0, 0, this.surface.width, this.surface.height);
    this.drawPath(context);
    this.drawNodes(context);
    this.drawTokens(context, now);
    Object.assign(context, { font: this.surface.font(14, 600), fillStyle: this.surface.colours.ink, textAlign: "left" });
    context.fillText(this.note, 10, this.surface.height - 10);
  }

  // The ends of an edge at the rims of its nodes, and the point that its curve leans towards.
  course({ source, target, kind }) {
    const a = this.places.get(source);
    const b = this.places.get(target);
    const bend = EDGE_STYLES[kind].bend || 0;
    const via = { x: (a.x + b.x) / 2 + (b.y - a.y) * bend, y: (a.y + b.y) / 2 - (b.x - a.x) * bend };
    const rim = (node) => {
      const share = (node.radius + 2) / (Math.hypot(via.x - node.x, via.y - node.y) || 1);
      return { x: node.x + (via.x - node.x) * share, y: node.y + (via.y - node.y) * share };
    };
    return EDGE_STYLES[kind].band ? [a, via, b] : [rim(a), via, rim(b)];
  }

  drawEdges(context, now) {
    const all = [...this.beneath.map(([source, target, kind, strength]) => ({ source, target, kind, strength, since: -Infinity, fade: 1 }))];
    for (const [key, edge] of this.edges) {
      if (edge.leaving && now - edge.since >= edge.fade) this.edges.delete(key);
      else all.push(edge);
    }
    const crowded = this.nodes.length > 25;
    const width = crowded ? (this.edges.size > MANY_EDGES ? 0.6 : 1.1) : clamp(this.radius / 11, 1.2, 2.2);
    for (const [kind, style] of Object.entries(EDGE_STYLES)) {
      if (this.hidden.has(kind)) continue;
      context.setLineDash(style.dash && this.edges.size <= MANY_EDGES ? style.dash : []);
      for (const edge of all) {
        if (edge.kind !== kind) continue;
        const progress = clamp((now - edge.since) / (edge.fade || 1), 0, 1);
        const [from, via, to] = this.course(edge);
        const traffic = kind === "follows" ? 1 : this.layout.widths[`${Math.min(edge.source, edge.target)} ${Math.max(edge.source, edge.target)}`] ?? 1;
        const news = (kind === "peer" || kind === "hierarchy") && progress < 1;
        const rest = kind === "evidence" ? 0.55 : crowded && !style.band && !news ? Math.min(0.3 + 0.3 * traffic, 0.9) : 1;
        context.strokeStyle = context.fillStyle = this.surface.colours[!news ? style.colour : edge.leaving ? "bad" : "good"];
        context.globalAlpha = (this.isDimmed(edge.source, edge.target) ? DIMMED / 2 : rest) * (edge.leaving ? 1 - progress : news ? 1 : progress);
        // A new edge swells as it comes, to catch the eye.
        context.lineWidth = style.band ? style.band * this.radius * edge.strength : width * Math.min(0.4 + 0.6 * traffic, 5) * (edge.leaving ? 1 : 1 + 6 * progress * (1 - progress));
        context.beginPath();
        context.moveTo(from.x, from.y);
        if (style.bend) context.quadraticCurveTo(via.x, via.y, to.x, to.y);
        else context.lineTo(to.x, to.y);
        context.stroke();
        if (style.arrow) this.drawArrow(context, via, to);
      }
    }
    context.globalAlpha = 1;
    context.setLineDash([]);
  }

  drawArrow(context, from, tip) {
    const angle = Math.atan2(tip.y - from.y, tip.x - from.x);
    const size = clamp(this.radius * 0.55, 4, 13);
    context.beginPath();
    context.moveTo(tip.x + Math.cos(angle), tip.y + Math.sin(angle));
    for (const turn of [-0.4, 0.4]) context.lineTo(tip.x - size * Math.cos(angle + turn), tip.y - size * Math.sin(angle + turn));
    context.fill();
  }

  drawPath(context) {
    const stops = this.path.map((number) => this.places.get(number)).filter(Boolean);
    if (this.selected && this.selected.kind === "agent") stops.push(this.places.get(this.selected.numbers[0]));
    if (!stops.length || !stops[0]) return;
    context.strokeStyle = context.fillStyle = this.surface.colours.focus;
    context.lineWidth = 6;
    context.lineJoin = "round";
    context.beginPath();
    stops.forEach(({ x, y }) => context.lineTo(x, y));
    context.stroke();
    for (const { x, y, radius } of stops) disc(context, x, y, radius + 5).fill();
  }

  drawNodes(context) {
    const { colours, font } = this.surface;
    context.textAlign = "center";
    context.textBaseline = "middle";
    for (const [number, action, text, load] of this.nodes) {
      const { x, y, label, radius } = this.places.get(number);
      context.globalAlpha = this.near && !this.near.has(number) ? DIMMED : 1;
      const [paint, lettering] = action === null ? [colours.card, colours.ink] : ACTION_COLOURS[action % ACTION_COLOURS.length];
      context.fillStyle = paint;
      disc(context, x, y, radius).fill();
      if (load && action === null) {
        const level = Math.asin(1 - 2 * load); // The node fills from below, like a glass.
        context.fillStyle = colours.load;
        context.beginPath();
        context.arc(x, y, radius, level, Math.PI - level);
        context.fill();
      }
      context.strokeStyle = colours.ink;
      context.lineWidth = radius < 8 ? 0.8 : 1.4;
      disc(context, x, y, radius).stroke();
      if (radius < 6) continue;
      const inside = action === null ? label : text;
      context.fillStyle = lettering;
      context.font = font(Math.max(9, radius * (inside.length > 2 ? 0.58 : 0.85)), 600);
      context.fillText(shortened(inside, 10), x, y + 1, 1.85 * radius);
      if (action !== null && this.nodes.length <= 60) this.drawName(context, label, x, y, radius);
    }
    context.globalAlpha = 1;
  }

  drawName(context, label, x, y, radius) {
    const { colours, font, height } = this.surface;
    const size = clamp(this.radius * 0.6, 10, 14);
    const spot = [shortened(label, 16), x, y + (y < height / 2 - 1 ? -1 : 1) * (radius + size * 0.8)];
    context.font = font(size, 600);
    context.strokeStyle = colours.card;
    context.lineWidth = 3;
    context.strokeText(...spot);
    context.fillStyle = colours.ink;
    context.fillText(...spot);
  }

  // Tokens rest on the rim of their agent, each at an angle of its own.
  perch(token, number) {
    const { x, y, radius } = this.places.get(number) || this.places.get(token.at);
    const angle = token.number * 2.4;
    return [x + Math.cos(angle) * (radius + 2), y + Math.sin(angle) * (radius + 2)];
  }

  drawTokens(context, now) {
    const { colours } = this.surface;
    const size = clamp(this.radius * 0.32, 2.2, 7);
    const small = this.radius < 8;
    for (const token of this.tokens.values()) {
      const age = now - token.since;
      context.globalAlpha = this.near && !this.near.has(token.at) ? DIMMED : 1;
      const farewell = Math.min(small ? FAREWELL / 3 : FAREWELL, 5 * token.glide / this.stride);
      if ((token.ended && age > farewell) || !this.places.has(token.at)) {
        if (token.ended && age > 3 * FAREWELL) this.tokens.delete(token.number);
        token.x = NaN;
        continue;
      }
      const share = token.glide ? clamp(age / token.glide, 0, 1) : 1;
      const eased = share * share * (3 - 2 * share);
      const [x0, y0] = this.perch(token, token.start);
      const [x1, y1] = this.perch(token, token.at);
      const x = (token.x = x0 + (x1 - x0) * eased);
      const y = (token.y = y0 + (y1 - y0) * eased);
      if (token.ended) {
        this.drawEnding(context, token.state, x, y, size, age / farewell);
      } else if (token.state === "accepted" && (share === 1 || token.start === token.at)) {
        context.fillStyle = colours.muted;
        context.fillRect(x - size * 0.6, y - size * 0.6, size * 1.2, size * 1.2);
      } else {
        context.fillStyle = colours.token;
        disc(context, x, y, size).fill();
        context.strokeStyle = "#3a2a00";
        context.lineWidth = 1;
        if (!small) context.stroke();
      }
      if (this.selected && this.selected.kind === "token" && this.selected.numbers[0] === token.number) {
        context.strokeStyle = colours.ink;
        context.lineWidth = 2;
        disc(context, x, y, size + 4).stroke();
      }
    }
    context.globalAlpha = 1;
  }

  // A tick that rises and fades, or a cross that swells.
  drawEnding(context, state, x, y, size, progress) {
    const done = state === "completed";
    const reach = size * (done ? 1 : 1.3 + 1.5 * progress);
    const strokes = done ? [[[-1, 0], [-0.3, 0.8], [1.1, -0.9]]] : [[[-1, -1], [1, 1]], [[-1, 1], [1, -1]]];
    context.strokeStyle = this.surface.colours[done ? "good" : "bad"];
    context.globalAlpha *= 1 - progress * progress;
    context.lineWidth = size * (done ? 0.45 : 0.7);
    context.beginPath();
    for (const stroke of strokes) {
      stroke.forEach(([dx, dy], k) => context[k ? "lineTo" : "moveTo"](x + dx * reach, y + dy * reach - (done ? 3 * size * progress : 0)));
    }
    context.stroke();
    context.globalAlpha = 1;
  }

  // What lies under the pointer: a token, else an agent, else an edge.
  at(x, y) {
    if (this.mode === "matrix") return new Matrix(this).at(x, y);
    const nearest = (things, distance, reach) => {
      let best = null;
      for (const thing of things) {
        const gap = distance(thing);
        if (gap <= reach) [best, reach] = [thing, gap];
      }
      return best;
    };
    const from = (point) => Math.hypot(point.x - x, point.y - y);
    const node = nearest(this.nodes, ([number]) => from(this.places.get(number)) - this.places.get(number).radius, 3);
    const token = nearest(this.tokens.values(), from, clamp(this.radius * 0.45, 3, 9));
    if (token) return { kind: "token", numbers: [token.number], near: token.at };
    if (node) return { kind: "agent", numbers: [node[0]], near: node[0] };
    const beneath = this.beneath.map(([source, target, kind]) => ({ source, target, kind }));
    const away = (edge) => this.hidden.has(edge.kind) ? Infinity : distanceToCurve(this.course(edge), x, y);
    const edge = nearest([...this.edges.values()].filter((each) => !each.leaving), away, 7) || nearest(beneath, away, 7);
    return edge && { kind: "edge", numbers: [edge.source, edge.target] };
  }
}

function disc(context, x, y, radius) {
  context.beginPath();
  context.arc(x, y, radius, 0, TURN);
  return context;
}

// The curve is taken as two straight pieces that meet at its middle.
function distanceToCurve([from, via, to], x, y) {
  const middle = { x: (from.x + 2 * via.x + to.x) / 4, y: (from.y + 2 * via.y + to.y) / 4 };
  return Math.min(...[from, to].map((end) => {
    const [dx, dy] = [middle.x - end.x, middle.y - end.y];
    const share = clamp(((x - end.x) * dx + (y - end.y) * dy) / (dx * dx + dy * dy || 1), 0, 1);
    return Math.hypot(end.x + share * dx - x, end.y + share * dy - y);
  }));
}

// The model says what its stage can show. With `toggle`, kinds of edge can be turned off.
function legend(entries, hidden, toggle) {
  const item = ([kind, text]) => {
    const content = [h(`span.key.${kind}`, { "aria-hidden": "true" }), text];
    if (!toggle || !(kind in EDGE_STYLES)) return h("li", {}, content);
    const box = h("input", { type: "checkbox", checked: !hidden.has(kind), onchange: () => toggle(kind) });
    return h("li", {}, h("label", {}, box, content));
  };
  return h("ul.legend", { "aria-label": "Legend" }, Object.entries(entries).map(item));
}
