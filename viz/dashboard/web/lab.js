// A model's page: stages, charts, the transport bar and the sidebar.

const SPEEDS = [1, 2, 5, 10, 20, 50, 100, 200, 500];
const TOOL_HINTS = {
  ">": "Click the agent that the arrow starts from, then the other.",
  "-": "Click one agent, then the other.",
  cut: "Click an edge to cut it.",
  remove: "Click an agent to remove it.",
};

// A value for a caption. An edge list is only counted.
function inBrief(value) {
  const text = String(value);
  return text.length > 12 && /^(\d+[->]\d+,?)+$/.test(text) ? `${text.split(",").length} edges` : shortened(text, 30);
}

class LabPage {
  constructor(shell, opened) {
    this.shell = shell;
    this.lab = opened.lab;
    this.lessonName = opened.lesson;
    this.lesson = opened.ownLesson || shell.site.lessons[opened.lesson];
    this.speed = this.lesson?.speed || opened.lab.speed;
    this.undoable = [];
    this.hidden = new Set();
    const asked = !shell.embedded && new URLSearchParams(location.search).get("layout");
    const offered = layouts(this.lab.hasTraffic);
    [this.usualLayout] = Object.keys(offered);
    this.layout = Object.hasOwn(offered, asked) ? asked : this.usualLayout;
    this.layoutChoice = h("select", { "aria-label": "Layout", onchange: () => this.arrange(this.layoutChoice.value) },
      Object.entries(offered).map(([value, text]) => h("option", { value, selected: value === this.layout && "" }, text)));
    this.settings = new Settings(this);
    this.sidebar = new Sidebar(this);
    this.stageRow = h("div.stages");
    this.legendRow = h("div.under");
    this.chartRow = h("div.charts");
    this.verdict = h("span.verdict", { role: "status" });
    this.manyButton = button("Add many runs", () => this.manyRuns(), { title: "Mean and 95% interval over many seeds, computed in the background" });
    this.element = h("main.lab", {},
      h("section.card.graph", {}, this.stageRow, this.legendRow),
      this.transport(),
      h("section.card.plots", {}, this.chartRow, h("div.many", {}, this.manyButton, this.verdict)),
      this.sidebar.element);
    this.begin(opened);
    if (opened.goTo) this.player.seek(opened.goTo);
  }

  transport() {
    this.buttons = {
      play: button("Play", () => this.press("play"), { class: "lead", title: "Space" }),
      pause: button("Pause", () => this.press("pause"), { title: "Space" }),
      back: button("Back", () => this.press("stepBack"), { title: "One step back (left arrow)" }),
      step: button("Step", () => this.press("stepOnce"), { title: "Right arrow" }),
      reset: button("Reset", () => this.reset(), { title: "Start again with the same seed (R)" }),
      seed: button("New seed", () => this.reset({ newSeed: true }), { title: "Start again in another random world (N)" }),
    };
    const release = () => {
      if (this.scrubbing) this.press("seek", Number(this.timeline.value));
      this.scrubbing = false;
    };
    this.timeline = h("input", {
      type: "range", min: 0, "aria-label": "Timeline",
      oninput: () => {
        this.scrubbing = true;
        this.player.preview(Number(this.timeline.value));
      },
      onchange: release, onpointerup: release, onblur: release,
    });
    this.marks = h("div.marks", { "aria-hidden": "true" });
    this.counter = h("span.counter");
    const speeds = [...new Set([...SPEEDS, this.speed])].sort((a, b) => a - b);
    const speed = h("select", { "aria-label": "Speed", title: "Acts now", onchange: () => (this.speed = this.player.speed = Number(speed.value)) },
      speeds.map((value) => h("option", { value }, `${value} / s`)));
    speed.value = this.speed;
    return h("section.card.transport", {}, Object.values(this.buttons), speed, h("div.timeline", {}, this.timeline, this.marks), this.counter);
  }

  arrange(layout) {
    this.layout = layout;
    for (const stage of this.stages) stage.arrange(layout);
    this.noteAddress();
  }

  toggleKind(kind) {
    if (!this.hidden.delete(kind)) this.hidden.add(kind);
    for (const stage of this.stages) stage.redraw();
  }

  begin(opened, edits) {
    this.player?.close();
    this.lab = opened.lab;
    this.player = new Player(this.shell, this, opened);
    Object.assign(this.player, { speed: this.speed, pauseAt: this.lesson?.pause_at ?? null });
    this.timeline.max = this.lab.lastStep;
    this.selected = this.firstPick = this.failure = null;
    this.stages = opened.state.sides.map((side, k) => Object.assign(new Stage(`Graph of agents ${"AB"[k]}`, (hit) => this.pick(k, hit)), { beneath: side.beneath, hidden: this.hidden, mode: this.layout }));
    this.captions = this.stages.map(() => h("div.heading"));
    this.banner = h("span.banner", { role: "status" });
    fill(this.stageRow, this.stages.map((stage, k) => h("div.stage", {}, this.captions[k], stage.element)));
    this.stageRow.classList.toggle("two", this.stages.length > 1);
    keep(this.legendRow, legend({ ...this.lab.legend, ...(this.lab.hasTraffic && { traffic: "bigger is busier" }) }, this.hidden, (kind) => this.toggleKind(kind)), this.banner, this.layoutChoice);
    this.charts = this.lab.curves.map(({ label }) => new Chart(label, this.lab.unit, (step) => this.press("seek", step)));
    fill(this.chartRow, this.charts.map((chart) => chart.element));
    this.sidebar.showInspection(null);
    this.player.step = opened.frame.step;
    this.adopt(opened.state);
    this.settings.reset(edits);
    this.player.present(this.player.absorb(opened.frame), 0);
  }

  // Takes in what an intervention may have changed.
  adopt(state) {
    this.state = state;
    this.bands = this.bandsWanted = this.manyCurves = null;
    this.manyButton.disabled = false;
    fill(this.verdict, "One run can mislead.");
    this.eventSteps = [...new Set(state.sides.flatMap((side) => side.events.map(([step]) => step)))];
    fill(this.marks, this.eventSteps.map((step) => {
      const mark = h("i");
      mark.style.left = `${(100 * step) / this.lab.lastStep}%`;
      return mark;
    }));
    this.noteAddress();
    this.sidebar.open();
  }

  address() {
    const step = this.player.goal?.step ?? this.player.step;
    const more = Object.entries({ lesson: this.lessonName, layout: this.layout !== this.usualLayout && this.layout, step });
    return [this.state.address, ...more.filter(([, value]) => value).map(([name, value]) => `${name}=${encodeURIComponent(value)}`)].join("&");
  }

  noteAddress() {
    clearTimeout(this.addressTimer);
    this.addressTimer = null;
    if (!this.closed) this.shell.setAddress(this.address());
  }

  sideName(side) {
    return this.state.sides.length > 1 ? `${"AB"[side]} · ` : "";
  }

  // What sets a side apart: its differences from the other, or else what was chosen.
  describeSide(k) {
    const sides = this.state.sides;
    const chosen = Object.keys(Object.assign({}, ...sides.map((side) => side.values))).filter((name) => !["events", "ids", "names"].includes(name));
    const shown = sides.length > 1 ? chosen.filter((name) => sides[0].resolved[name] !== sides[1].resolved[name]) : chosen.filter((name) => name !== "steps").slice(0, 4);
    const parts = shown.map((name) => `${fieldName(name).toLowerCase()}: ${inBrief(sides[k].resolved[name] ?? "none")}`);
    const made = sides[k].events.length;
    if (sides.length > 1 && sides[0].values.events !== sides[1].values.events) parts.push(`${made || "no"} intervention${made === 1 ? "" : "s"}`);
    return parts.join(", ") || (sides.length > 1 ? "same settings" : this.lab.title);
  }

  reset({ newSeed = false, events = [] } = {}) {
    const { settings } = this;
    const sides = settings.wanted().map((values, k) => ({ ...values, events: events[k] ?? values.events }));
    return this.configure(sides, newSeed ? null : settings.seed, [], settings.edits);
  }

  // Resolves to whether the server took it. Whatever is pressed meanwhile waits for the new run.
  configure(sides, seed, undoable, edits) {
    const { shell } = this;
    this.player.pause();
    this.resetting = Promise.resolve(this.resetting).then(() => this.player.pause()).then(async () => {
      if (this.closed) return false; // The server already holds the next page's model.
      const opened = await shell.connection.call("configure", { model: this.lab.model, sides, seed });
      if (this.closed) return false;
      shell.tell(null);
      this.undoable = undoable;
      this.begin(opened, edits);
      return true;
    }).catch((error) => {
      shell.fail(error);
      return false;
    });
    return this.resetting;
  }

  async press(action, ...values) {
    await this.resetting;
    return this.player[action](...values);
  }

  showFrame(frame, glide) {
    frame.sides.forEach((side, k) => {
      this.stages[k].show(side, glide);
      const badge = this.stages.length > 1 && h(`b.side${k}`, {}, "AB"[k]);
      const text = (k ? "" : `seed ${this.lab.seed} · `) + this.describeSide(k);
      const key = text + frame.results?.[k];
      if (this.captions[k].key !== key) Object.assign(fill(this.captions[k], badge, h("span", { title: text }, text), frame.results && h("b.result", {}, frame.results[k])), { key });
    });
    if (frame.notices) {
      this.shell.tell(frame.notices.join(" "));
      this.adopt(frame.state);
      delete frame.notices;
    }
    this.shownStep = frame.step;
    this.counter.textContent = `${this.lab.unit} ${frame.step.toLocaleString("en")} of ${this.lab.lastStep.toLocaleString("en")}`;
    if (!this.chartTimer) this.chartTimer = setTimeout(() => this.drawCharts(), this.player.playing ? 100 : 0);
  }

  // Alone, each column has its colour. Comparing, each side has its colour.
  drawCharts() {
    this.chartTimer = null;
    const comparing = this.stages.length > 1;
    this.lab.curves.forEach(({ columns }, index) => {
      const several = Object.keys(columns).length > 1;
      const lines = this.player.rows.flatMap((rows, side) => Object.entries(columns).map(([name, text], k) => {
        const stored = this.bands?.[side];
        const band = stored?.[name] && { steps: stored.step, means: stored[name], halves: stored[`${name}_ci95`] };
        const values = rows[name] || [];
        if (name === "optimum") return values[0] === null || (side && values[0] === this.player.rows[0][name][0]) ? null : { label: text, values, colour: 3, dash: 2 };
        const label = !comparing ? text : several && name !== "reward" ? `${"AB"[side]} ${text}` : "AB"[side];
        return { label, values, band, colour: comparing ? side : k, dash: comparing ? side + 2 * k : k };
      }));
      this.charts[index].show(lines.filter(Boolean), this.lab.lastStep, this.shownStep, this.eventSteps);
    });
  }

  playerChanged() {
    const { playing, ended, step, goal, pauseAt, slowInterval } = this.player;
    this.buttons.play.disabled = playing;
    this.buttons.pause.disabled = !playing && !goal;
    this.buttons.back.disabled = !step;
    this.buttons.step.disabled = ended;
    this.buttons.reset.classList.toggle("due", Boolean(this.settings.changed));
    if (!this.scrubbing) this.timeline.value = goal ? goal.step : step;
    if (this.sidebar.link) this.sidebar.link.value = location.origin + this.address();
    // Changing the address is costly, and Safari limits how often.
    if (!playing) clearTimeout(this.addressTimer);
    if (!playing || !this.addressTimer) this.addressTimer = setTimeout(() => this.noteAddress(), playing ? 5000 : 350);
    this.banner.textContent =
      this.failure ? "Stopped by an error. Press Reset."
      : this.tool ? TOOL_HINTS[this.tool]
      : goal ? `Going to ${this.lab.unit} ${goal.step}…`
      : this.settings.changed ? "Press Reset to use the new settings."
      : ended ? "The run has ended."
      : step === pauseAt && !playing ? "Paused here for a closer look."
      : playing && slowInterval ? "Playing as fast as the server can."
      : "";
  }

  playerFailed(error) {
    this.failure = error;
    this.shell.fail(error);
    this.playerChanged();
  }

  chooseTool(tool) {
    this.tool = tool;
    this.firstPick = null;
    this.select(0, null);
    this.sidebar.open();
    this.playerChanged();
  }

  pick(side, hit) {
    if (!this.tool) return this.select(side, hit);
    const agent = hit?.near;
    if (this.tool === "cut" && hit?.kind === "edge") {
      this.intervene(`cut #${hit.numbers.join(">#")}`, side);
    } else if (this.tool === "remove" && agent) {
      this.intervene(`remove #${agent}`, side);
    } else if (this.tool !== "cut" && agent && this.firstPick?.side === side) {
      this.intervene(`link #${this.firstPick.agent}${this.tool}#${agent}`, side);
      this.firstPick = null;
    } else if (this.tool !== "cut") {
      this.firstPick = agent && { side, agent };
    }
    this.stages.forEach((stage, k) => stage.mark(null, this.firstPick?.side === k ? [this.firstPick.agent] : []));
  }

  select(side, hit) {
    this.selected = hit && { ...hit, side };
    if (hit?.kind !== "edge") this.lastAgent = hit?.kind === "agent" ? hit.numbers[0] : null;
    this.stages.forEach((stage, k) => stage.mark(k === side ? hit : null, []));
    this.player.inspect(hit && [side, hit.kind, hit.numbers]);
    if (hit) this.sidebar.open("Inspect");
    else this.sidebar.showInspection(null);
  }

  showInspection(inspection, target) {
    if (!target || target !== this.player.target) return;
    this.sidebar.showInspection(inspection && { ...inspection, title: this.sideName(target[0]) + inspection.title }, true);
    this.stages[target[0]].mark(inspection && this.selected, inspection ? inspection.path : []);
  }

  async intervene(action, side = null) {
    await this.resetting;
    const events = this.state.sides.map(({ values }) => values.events || "");
    const reply = await this.press("intervene", action, side);
    if (!reply) return;
    this.undoable.push({ events, step: reply.frame.step });
    this.adopt(reply.state);
    this.drawCharts();
    const [, made] = reply.state.sides[side ?? 0].events.at(-1) ?? [];
    if (reply.refusals.length) this.shell.tell(reply.refusals.join(" "));
    else if (!reply.frame.state) this.shell.tell(`${side === null ? "" : this.sideName(side)}Done at ${this.lab.unit} ${reply.frame.step}: ${made}`, "good");
  }

  // Runs again with the interventions as they were, up to the moment of the last one.
  async undo() {
    const [undoable, { events, step }] = [this.undoable.slice(0, -1), this.undoable.at(-1)];
    const sides = this.state.sides.map(({ values }, k) => ({ ...values, events: events[k] }));
    if (!(await this.configure(sides, this.lab.seed, undoable, this.settings.changed ? -1 : undefined))) return;
    this.player.seek(step);
  }

  async manyRuns() {
    const { connection } = this.shell;
    await this.resetting;
    const wanted = (this.bandsWanted = {});
    const stillWanted = () => this.bandsWanted === wanted && !this.closed;
    const showProgress = ({ done, total }) => fill(this.verdict, h("progress", { value: done / total }), ` ${done.toLocaleString("en")} of ${total.toLocaleString("en")} runs`);
    this.manyButton.disabled = true;
    const result = await connection.call("many_runs").then((status) => connection.follow(status, showProgress, stillWanted)).catch(this.shell.fail);
    if (!stillWanted()) return;
    this.manyButton.disabled = Boolean(result);
    this.bands = result?.sides;
    this.manyCurves = result?.curves;
    this.sidebar.open();
    fill(this.verdict, result ? result.text : "");
    this.drawCharts();
  }

  onKey(key) {
    const { player } = this;
    const next = (kind, list) => {
      const all = this.stages.flatMap((stage, side) => list(stage).map((numbers) => ({ side, kind, numbers })));
      const isSelected = ({ side, numbers }) => this.selected?.kind === kind && side === this.selected.side && `${numbers}` === `${this.selected.numbers}`;
      const hit = all[(all.findIndex(isSelected) + 1) % all.length];
      if (hit) this.select(hit.side, hit);
    };
    return {
      " ": () => this.press(player.playing ? "pause" : "play"),
      ArrowRight: () => this.press("stepOnce"),
      ArrowLeft: () => this.press("stepBack"),
      r: () => this.reset(),
      n: () => this.reset({ newSeed: true }),
      a: () => next("agent", (stage) => stage.nodes.map(([number]) => [number])),
      e: () => next("edge", (stage) => stage.pairs(this.lastAgent)),
      k: () => next("token", (stage) => [...stage.tokens.values()].filter((token) => !token.ended).map((token) => [token.number])),
      Escape: () => this.chooseTool(null),
    }[key];
  }

  close() {
    this.closed = true;
    clearTimeout(this.addressTimer);
    this.player.close();
  }
}
