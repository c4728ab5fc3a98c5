// Line charts with labelled axes, for the live curves and for the inspector.

const DASHES = [[], [7, 4], [2, 3], [9, 3, 2, 3]];

function ticks(low, high, count) {
  const rough = (high - low) / count;
  const power = 10 ** Math.floor(Math.log10(rough));
  const step = power * [1, 2, 5, 10].find((factor) => factor * power >= rough * 0.999);
  const first = Math.ceil(low / step - 1e-9);
  return Array.from({ length: Math.floor(high / step + 1e-9) - first + 1 }, (_, k) => (first + k) * step);
}

// A line is {label, values, colour, dash}, and may have a band {steps, means, halves}.
class Chart {
  // With `onSeek`, a click goes to that step, and the chart can be enlarged.
  constructor(title, xLabel, onSeek) {
    this.xLabel = xLabel;
    this.lines = [];
    this.keys = h("span.keys");
    this.surface = new Surface(`Chart: ${title}, by ${xLabel}`, () => this.draw());
    const enlarge = onSeek && button("⤢", () => enlarge.setAttribute("aria-pressed", String(this.element.classList.toggle("large"))), { "aria-label": `Enlarge ${title}`, "aria-pressed": "false", title: "Enlarge" });
    this.tip = h("div.tip", { hidden: "" });
    this.surface.element.append(this.tip);
    this.element = h("figure.chart", {}, h("figcaption", {}, h("b", {}, title), this.keys, enlarge), this.surface.element);
    const { canvas } = this.surface;
    const point = (step) => {
      this.pointed = step;
      this.draw();
    };
    canvas.addEventListener("pointermove", (event) => point(this.stepAt?.(event.offsetX)));
    canvas.addEventListener("pointerleave", () => point(undefined));
    if (onSeek) canvas.addEventListener("click", (event) => this.stepAt && onSeek(this.stepAt(event.offsetX)));
  }

  show(lines, last, upTo = last, marks = []) {
    const labels = lines.map((line) => line.label).join();
    if (labels !== this.labels) {
      const key = (line) => h("span", {}, h(`i.pen.colour${line.colour}.dash${line.dash}`), line.label);
      fill(this.keys, lines.filter((line) => line.label).map(key));
    }
    Object.assign(this, { lines, labels, last, upTo, marks });
    this.draw();
  }

  range() {
    let [low, high] = [Infinity, -Infinity];
    const see = (value) => {
      if (value !== null) [low, high] = [Math.min(low, value), Math.max(high, value)];
    };
    for (const { values, band } of this.lines) {
      for (let k = Math.min(this.upTo, values.length - 1); k >= 0; k--) see(values[k]);
      if (band) band.means.forEach((mean, k) => mean !== null && [-1, 1].forEach((sign) => see(mean + sign * band.halves[k])));
    }
    if (low > high) return [0, 1];
    const pad = high - low > 1e-9 * Math.abs(high) ? (high - low) * 0.06 : Math.abs(high) * 0.1 || 1;
    return [low >= 0 ? Math.max(0, low - pad) : low - pad, high + pad];
  }

  showTip(at, width) {
    const known = this.pointed <= this.upTo ? this.lines.filter(({ values }) => (values[this.pointed] ?? null) !== null) : [];
    fill(this.tip, h("b", {}, `${this.xLabel} ${formatted(this.pointed)}`), known.map(({ label, values }) => h("div", {}, `${label}: ${formatted(values[this.pointed])}`)));
    Object.assign(this.tip.style, at < width / 2 ? { left: `${at + 8}px`, right: "" } : { left: "", right: `${width - at + 8}px` });
  }

  draw() {
    const { width, height, colours, font } = this.surface;
    if (!width || !height || !this.last) return;
    const context = this.surface.clear();
    const [low, high] = this.range();
    const levels = [3, 5, 8].map((count) => ticks(low, high, count)).find((each, k) => each.length >= 3 || k === 2);
    const size = height > 300 ? 18 : 12;
    context.font = font(size);
    const left = 8 + Math.max(22, ...levels.map((level) => context.measureText(formatted(level)).width));
    const [right, top, bottom] = [width - context.measureText(this.xLabel).width - 2.2 * size, size / 2, height - 1.5 * size];
    const x = (step) => left + (step / this.last) * (right - left);
    const y = (value) => bottom - ((value - low) / (high - low)) * (bottom - top);

    context.fillStyle = colours.muted;
    context.textBaseline = "middle";
    context.textAlign = "right";
    for (const level of levels) context.fillText(formatted(level), left - 6, y(level));
    context.fillText(this.xLabel, width - 1, bottom + 0.9 * size);
    context.textAlign = "center";
    for (const step of ticks(0, this.last, width > 330 ? 5 : 3)) context.fillText(formatted(step), x(step), bottom + 0.9 * size);
    context.fillStyle = colours.line;
    for (const level of levels) context.fillRect(left, Math.round(y(level)), right - left, 1);
    context.fillStyle = colours.bad;
    for (const step of this.marks) context.fillRect(Math.round(x(step)), top, 1, bottom - top);
    this.stepAt = (at) => Math.round(clamp((at - left) / (right - left), 0, 1) * this.last);
    this.tip.hidden = this.pointed === undefined;
    if (!this.tip.hidden) {
      context.fillStyle = colours.muted;
      context.fillRect(Math.round(x(this.pointed)), top, 1, bottom - top);
      this.showTip(x(this.pointed), width);
    }

    const trace = (points) => {
      context.beginPath();
      for (const [step, value] of points) if (value !== null) context.lineTo(x(step), y(value));
    };
    context.lineJoin = "round";
    for (const { values, band, colour, dash } of this.lines) {
      context.strokeStyle = context.fillStyle = colours.series[colour % 4];
      context.setLineDash(DASHES[dash % 4]);
      const count = Math.min(this.upTo + 1, values.length);
      const stride = Math.ceil(this.last / (2 * width));
      const points = [];
      for (let step = 0; step < count; step += stride) points.push([step, values[step]]);
      // Beside the mean of many runs, the one run steps back.
      context.globalAlpha = band ? 0.35 : 1;
      context.lineWidth = (band ? 1 : 1.8) * (size / 12);
      trace([...points, [count - 1, values[count - 1] ?? null]]);
      context.stroke();
      if (band) {
        const edge = (sign) => band.steps.map((step, k) => [step, band.means[k] === null ? null : band.means[k] + sign * band.halves[k]]);
        context.globalAlpha = 0.25;
        trace([...edge(1), ...edge(-1).reverse()]);
        context.fill();
        context.globalAlpha = 1;
        context.lineWidth = 2.4;
        trace(edge(0));
        context.stroke();
      }
    }
    context.globalAlpha = 1;
    context.setLineDash([]);
  }
}
