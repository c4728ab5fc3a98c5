// A model's page: stages, charts, the transport bar and the sidebar.

const SPEEDS = [1, 2, 5, 10, 20, 50, 100, 200, 500];
const TOOL_HINTS = {
  ">": "Click the agent that the arrow starts from, then the other.",
  "-": "Click one agent, then the other.",
  cut: "Click an edge to cut it.",
  remove: "Click an agent to remove it.",
};

class LabPage {
  constructor(shell, opened) {
    this.shell = shell;
    this.lab = opened.lab;
    this.lessonName = opened.lesson;
    this.lesson = opened.ownLesson || shell.site.lessons[opened.lesson];
    this.speed = this.lesson?.speed || opened.lab.speed;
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

  // Shows a run from its start.
  begin(opened) {
    this.player?.close();
    this.lab = opened.lab;
    this.player = new Player(this.shell, this, opened);
    Object.assign(this.player, { speed: this.speed, pauseAt: this.lesson?.pause_at ?? null });
    this.timeline.max = this.lab.lastStep;
    this.selected = this.firstPick = this.failure = null;
    this.stages = opened.state.sides.map((side, k) => Object.assign(new Stage(`Graph of agents ${"AB"[k]}`, (hit) => this.pick(k, hit)), { beneath: side.beneath }));
    this.captions = this.stages.map(() => h("div.heading"));
    this.banner = h("span.banner", { role: "status" });
    fill(this.stageRow, this.stages.map((stage, k) => h("div.stage", {}, this.captions[k], stage.element)));
    this.stageRow.classList.toggle("two", this.stages.length > 1);
    fill(this.legendRow, legend(this.lab.legend), this.banner);
    this.charts = this.lab.curves.map(({ label }) => new Chart(label, this.lab.unit));
    fill(this.chartRow, this.charts.map((chart) => chart.element));
    this.sidebar.showInspection(null);
    this.adopt(opened.state);
    this.settings.reset();
    this.player.present(this.player.absorb(opened.frame), 0);
  }

  // Takes in what an intervention may have changed.
  adopt(state) {
    this.state = state;
    this.bands = this.bandsWanted = null;
    this.manyButton.disabled = false;
    fill(this.verdict, "One run can mislead.");
    const steps = new Set(state.sides.flatMap((side) => side.events.map(([step]) => step)));
    fill(this.marks, [...steps].map((step) => {
      const mark = h("i");
      mark.style.left = `${(100 * step) / this.lab.lastStep}%`;
      return mark;
    }));
    this.shell.setAddress(this.address());
    this.sidebar.open();
  }

  address() {
    return this.state.address + (this.lessonName ? `&lesson=${encodeURIComponent(this.lessonName)}` : "");
  }

  shareLink() {
    return location.origin + this.address() + (this.player.step ? `&step=${this.player.step}` : "");
  }

  sideName(side) {
    return this.state.sides.length > 1 ? `${"AB"[side]} · ` : "";
  }

  // What sets a side apart: its differences from the other, or else what was chosen.
  describeSide(k) {
    const sides = this.state.sides;
    const chosen = Object.keys(Object.assign({}, ...sides.map((side) => side.values))).filter((name) => name !== "events");
    const shown = sides.length > 1 ? chosen.filter((name) => sides[0].resolved[name] !== sides[1].resolved[name]) : chosen.filter((name) => name !== "steps").slice(0, 4);
    const parts = shown.map((name) => `${fieldName(name).toLowerCase()}: ${String(sides[k].resolved[name] ?? "none").slice(0, 30)}`);
    return parts.join(", ") || (sides.length > 1 ? "same settings" : this.lab.title);
  }

  async reset({ newSeed = false, clearEvents = false } = {}) {
    const { shell, settings } = this;
    const sides = settings.wanted().map((values) => (clearEvents ? { ...values, events: "" } : values));
    const request = { model: this.lab.model, sides, seed: newSeed ? null : settings.seed };
    this.player.pause();
    // Whatever is pressed meanwhile waits for the new run.
    this.resetting = Promise.resolve(this.resetting).then(() => this.player.pause()).then(async () => {
      if (this.closed) return; // The server already holds the next page's model.
      const opened = await shell.connection.call("configure", request);
      if (this.closed) return;
      shell.tell(null);
      this.begin(opened);
    }).catch(shell.fail);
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
      this.charts[index].show(lines.filter(Boolean), this.lab.lastStep, this.shownStep);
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
    if (this.sidebar.link) this.sidebar.link.value = this.shareLink();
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
    const reply = await this.press("intervene", action, side);
    if (!reply) return;
    this.adopt(reply.state);
    this.drawCharts();
    if (reply.refusals.length) this.shell.tell(reply.refusals.join(" "));
    else this.shell.tell(`Done at ${this.lab.unit} ${reply.frame.step}: ${action}`, "good");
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
    fill(this.verdict, result ? result.text : "");
    this.drawCharts();
  }

  onKey(key) {
    const { player } = this;
    const nextAgent = () => {
      const all = this.stages.flatMap((stage, side) => stage.nodes.map(([number]) => [side, number]));
      const now = all.findIndex(([side, number]) => this.selected?.kind === "agent" && side === this.selected.side && number === this.selected.numbers[0]);
      const [side, number] = all[(now + 1) % all.length];
      this.select(side, { kind: "agent", numbers: [number] });
    };
    return {
      " ": () => this.press(player.playing ? "pause" : "play"),
      ArrowRight: () => this.press("stepOnce"),
      ArrowLeft: () => this.press("stepBack"),
      r: () => this.reset(),
      n: () => this.reset({ newSeed: true }),
      a: nextAgent,
      Escape: () => this.chooseTool(null),
    }[key];
  }

  close() {
    this.closed = true;
    this.player.close();
  }
}
