// A model's graphs, transport bar and charts. Python's ModelPage gives it the `run`, and hears what is on screen.
import { Connected } from "coordlab/channel";
import { Chart, linesOf } from "coordlab/chart";
import { Cued } from "coordlab/cues";
import { Panel, Sharing } from "coordlab/inspector";
import { EdgeLists, Graph, GraphKey } from "coordlab/network";
import { ResourceKey } from "coordlab/resources";
import { shortcut, tab } from "coordlab/tab";
import { whole } from "coordlab/theme";

const SPEEDS = [1, 2, 5, 10, 20, 50, 100, 200, 500];
const BEFORE_PYTHON = ["click", "change", "keydown"];

// The steps that still have an intervention, once the skipped ones are taken out. Both lists may repeat a step.
function without(planned, skipped) {
  const counts = new Map();
  for (const step of planned) counts.set(step, (counts.get(step) ?? 0) + 1);
  for (const step of skipped) counts.set(step, counts.get(step) - 1);
  return [...counts.keys()].filter((step) => counts.get(step) > 0);
}

const clickOn = (side, hit) => ({
  side,
  agent: hit?.near || null,
  edge: hit?.kind === "edge" ? hit.numbers : null,
  line: hit?.line,
});

// The date and time of a step. It is written as UTC, so that the viewer's time zone does not shift it.
function timeOf([start, length], step) {
  const options = { weekday: "short", day: "numeric", month: "short", year: "numeric", timeZone: "UTC" };
  const time = { hour: "2-digit", minute: "2-digit", second: length % 60 ? "2-digit" : undefined };
  return new Date(1000 * (start + step * length)).toLocaleString("en-GB", { ...options, ...time });
}

export const RunView = {
  mixins: [Connected, Sharing, Cued],
  components: { EdgeLists, Graph, GraphKey, Chart, Panel, ResourceKey },
  data: () => ({ view: null, selected: null, lines: [], interventions: [], resetting: 0 }),
  template: /* HTML */ `
    <div class="watch">
      <section class="card graph">
        <div class="stages">
          <div v-for="({ caption, clock, resources }, side) in run.sides" :key="run.ticket + 'AB'[side]" class="stage">
            <div class="heading">
              <b v-if="run.sides.length > 1" :class="'side' + side">{{ "AB"[side] }}</b>
              <span :title="caption">{{ caption }}</span>
              <i v-if="frame && frame.skipped[side].length">interventions skipped: {{ frame.skipped[side].length }}</i>
              <time v-if="frame && clock">{{ timeOf(clock, frame.step) }}</time>
              <b v-if="frame && frame.results" class="result">{{ frame.results[side] }}</b>
            </div>
            <Graph
              ref="graphs"
              :label="'Graph of agents ' + 'AB'[side]"
              :view="view"
              :picture="frame && frame.pictures[side]"
              :glide="glide"
              :resources="resources"
              v-bind="marks[side]"
              @pick="pick(side, $event)"
            />
            <EdgeLists v-if="frame" :lists="frame.pictures[side].structure.lists" :legend="legend" :view="view" />
          </div>
        </div>
        <ResourceKey
          v-if="view.layout !== 'matrix'"
          v-model="view.resource"
          :lists="run.sides.map((x) => x.resources)"
          @input="select(0, null)"
        />
        <GraphKey v-model="view" :legend="legend" :modes="run.sides[0].modes">
          <span class="banner" role="status">{{ banner }}</span>
        </GraphKey>
      </section>
      <section class="card transport">
        <button class="lead" title="Space" :aria-disabled="player.playing" @click="player.play()">Play</button>
        <button title="Space" :aria-disabled="!player.playing && !player.goal" @click="player.pause()">Pause</button>
        <button title="One step back (left arrow)" :aria-disabled="!aim" @click="player.stepBy(-1)">Back</button>
        <button title="Right arrow" :aria-disabled="aim >= player.lastStep" @click="player.stepBy(1)">Step</button>
        <button title="Start again with the same seed (R)" :class="{ due }" @click="reset(false)">Reset</button>
        <button v-if="!run.recorded" title="Start again in another random world (N)" @click="reset(true)">
          New seed
        </button>
        <select aria-label="Speed" :value="player.speed" @change="setSpeed">
          <option v-for="speed in speeds" :value="speed">{{ speed }} / s</option>
        </select>
        <div class="timeline">
          <input
            type="range"
            aria-label="Timeline"
            :max="player.lastStep"
            :value="aim"
            @input="player.seek(+$event.target.value)"
          />
          <div class="marks">
            <i v-for="step in interventions" :style="{ left: (100 * step) / player.lastStep + '%' }"></i>
          </div>
        </div>
        <span class="counter">{{ frame ? counter : "" }}</span>
      </section>
      <section v-if="run.recorded && shared.inspection" class="card charts inspector journey">
        <h2>{{ shared.inspection.title }}</h2>
        <Panel v-for="(panel, k) in shared.inspection.panels" :key="k" v-bind="panel" />
      </section>
      <section
        v-else
        class="card charts"
        :class="{ pointed: run.cue && run.cue.pointsAtCharts }"
        tabindex="0"
        aria-label="Charts"
      >
        <Chart
          v-for="(name, k) in view.charts"
          :key="k"
          :title="run.charts[name].title"
          :unit="run.unit"
          :lines="lines[k] || []"
          :last="player.lastStep"
          :marks="interventions"
          :many-runs="parsedBands.length > 0"
          @seek="player.seek($event)"
        >
          <select :aria-label="'Chart ' + (k + 1)" v-model="view.charts[k]">
            <option v-for="(chart, each) in run.charts" :value="each" :label="chart.title"></option>
          </select>
        </Chart>
      </section>
    </div>
  `,
  created() {
    this.view = structuredClone(this.run.view);
    this.$watch("address", this.addressChanged, { immediate: true });
  },
  mounted() {
    this.listeners = new AbortController();
    const [root, options] = [this.$el.closest(".coordlab"), { capture: true, signal: this.listeners.signal }];
    for (const name of BEFORE_PYTHON) root.addEventListener(name, this.report, options);
    (this.embedded ? root : document).addEventListener("keydown", this.onKey, options);
    document.addEventListener("coordlab-back", this.report, options);
  },
  beforeDestroy() {
    this.listeners.abort();
    clearTimeout(this.addressTimer);
    this.shared.inspection = null;
  },
  computed: {
    aim() {
      return this.player.goal?.step ?? this.player.step;
    },
    legend() {
      const rings = this.shared.inspection?.opinions?.length && { trusted: "it trusts", distrusted: "it distrusts" };
      return Object.assign({}, ...this.run.sides.map(({ legend }) => legend), rings);
    },
    parsedBands() {
      return JSON.parse(this.bands);
    },
    counter() {
      return `${this.run.unit} ${whole(this.frame.step)} of ${whole(this.frame.last)}`;
    },
    speeds() {
      return [...new Set([...SPEEDS, this.run.speed])].sort((a, b) => a - b);
    },
    marks() {
      const { path, opinions, resource: needed } = this.shared.inspection ?? {};
      const own = (side) => (this.selected?.side === side ? { selected: this.selected, path, opinions, needed } : {});
      return this.run.sides.map((_, side) => (this.held?.[0] === side ? { path: [this.held[1]] } : own(side)));
    },
    banner() {
      const { playing, goal, step, lastStep, pauseAt, shortBatches } = this.player;
      const news = [
        [this.resetting, "Starting again…"],
        [this.failed, "Stopped by an error. Press Reset."],
        [this.tool, this.tool],
        [goal && Math.abs(goal.step - step) + !this.frame > 1, `Going to ${this.run.unit} ${goal?.step}…`],
        [this.due, "Press Reset to use the new settings."],
        [step >= lastStep, "The run has ended."],
        [step === pauseAt && !playing, "Paused here for a closer look."],
        [playing && shortBatches > 2, "Playing as fast as the server can."],
      ];
      return news.find(([holds]) => holds)?.[1];
    },
    address() {
      const { view, run } = this;
      const changed = (name) => (`${view[name]}` !== `${run.usual[name]}` ? `${view[name]}` : null);
      const more = {
        layout: changed("layout"),
        "view.hide": changed("hidden"),
        "view.show": changed("shown"),
        "view.charts": changed("charts"),
        "view.resource": changed("resource"),
        step: this.aim || (run.cue ? 0 : null), // Without it, a lesson would choose the step.
      };
      return [
        run.address,
        ...Object.entries(more)
          .filter(([, value]) => value !== null)
          .map(([k, value]) => `${k}=${encodeURIComponent(value)}`),
      ].join("&");
    },
  },
  watch: {
    run(run, old) {
      const [changed, afresh] = [run.id !== old.id, run.ticket !== old.ticket];
      if (afresh) Object.assign(this, { frame: null, failed: false });
      if (afresh) Object.assign(this.player, { playing: false });
      if (afresh) this.select(0, null);
      if (changed) this.player.load(run, afresh ? 0 : 400);
      if (run.cue?.count !== old.cue?.count) return this.follow(changed);
      if (afresh) this.player.wish?.();
      if (afresh && run.cue) this.point();
    },
    frame(frame, old) {
      if (!frame) return;
      if (frame.look && frame.look.target === this.player.target) this.showLook(frame.look.inspection);
      if (frame.notice && frame.notice !== old?.notice) this.tell(frame.notice);
      const passedMark = this.run.marks.some((step) => old?.step < step && step <= frame.step);
      if ((!this.player.playing || passedMark) && !this.player.goal) this.report();
      this.chartTimer ||= setTimeout(this.drawCharts, this.player.playing ? 250 : 0);
    },
    "view.charts": "drawCharts",
    bands: "drawCharts",
    tool() {
      if (this.tool) this.select(0, null);
    },
    "player.playing"(playing) {
      this.noteAddress();
      if (!playing && !this.player.goal && this.selected) this.look(this.player.target);
    },
  },
  methods: {
    timeOf,
    // Tell Python what is on screen. This runs before Python gets a click, so that the click acts on the step shown.
    report(event) {
      if (event?.type === "click" && event.target.closest(".solara-file-download-container")) this.player.pause();
      if (event?.type !== "keydown" && event?.target.closest?.(".sidebar")) this.player.wish = null;
      const { playing, speed } = this.player;
      const framings = (this.$refs.graphs ?? []).map(({ stage }) => stage.view.framing());
      const screen = { step: this.aim, playing, speed, view: this.view, framings };
      const said = { run: this.run.id, at: this.frame?.step ?? 0, screen };
      if (JSON.stringify(said) !== this.reported) this.moved(said);
      this.reported = JSON.stringify(said);
    },
    // Update the address bar after a delay: updates are slow, and Safari limits how often they may happen.
    addressChanged() {
      this.shared.address = location.origin + this.address;
      if (this.ownsAddress()) tab.pending = this.address;
      if (!this.player.playing) this.addressTimer = clearTimeout(this.addressTimer);
      this.addressTimer ||= setTimeout(this.noteAddress, this.player.playing ? 1000 : 310);
    },
    noteAddress() {
      this.addressTimer = clearTimeout(this.addressTimer);
      if (!this.ownsAddress()) return;
      history.replaceState(history.state, "", this.address);
      tab.pending = null;
    },
    ownsAddress() {
      return !this.embedded && this.run.visit === tab.visits;
    },
    // Python takes messages in order, so the answer to an empty look shows that the restart has ended, however it went.
    async reset(newSeed) {
      this.player.wish = null;
      this.restart(newSeed);
      this.resetting++;
      await this.call("inspect", { steps: [0] }).catch(() => {});
      this.resetting--;
    },
    setSpeed(event) {
      this.player.speed = Number(event.target.value);
    },
    drawCharts() {
      const [{ charts, columns }, { store, step }, bands] = [this.run, this.player, this.parsedBands];
      this.chartTimer = null;
      this.interventions = without(this.run.marks, this.frame?.skipped.flat() ?? []);
      this.lines = this.view.charts.map((name) => linesOf(charts[name].lines, columns, store.rows, step, bands));
    },
    pick(side, hit) {
      if (this.tool) this.picked(clickOn(side, hit));
      else this.select(side, hit);
    },
    select(side, hit) {
      this.mark(side, hit);
      if (hit && !this.inspecting && !this.tool) this.picked(clickOn(side, hit));
    },
    // Selects, but does not open the Inspect tab.
    mark(side, hit) {
      this.selected = hit && Object.freeze({ ...hit, side });
      const numberOf = (kind) => (hit?.kind === kind ? hit.numbers[0] : 0);
      Object.assign(this.view, { side, token: numberOf("token"), agent: numberOf("agent") });
      if (hit) this.view.resource = "";
      if (hit?.kind !== "edge") this.lastAgent = hit?.kind === "agent" ? hit.numbers[0] : null;
      this.look(hit && Object.freeze([side, hit.kind, hit.numbers]));
    },
    async look(target) {
      const inspection = await this.player.inspect(target);
      if (target === this.player.target) this.showLook(inspection);
    },
    showLook(inspection) {
      const side = this.run.sides.length > 1 ? `${"AB"[this.selected?.side]} · ` : "";
      this.shared.inspection =
        inspection &&
        Object.freeze({ ...inspection, title: side + inspection.title, panels: this.trimmed(inspection.panels) });
      this.shared.gone = Boolean(this.selected);
    },
    selectNext(kind, list) {
      const stages = this.$refs.graphs.map(({ stage }) => stage);
      const all = stages.flatMap((stage, side) =>
        list(stage).map((numbers) => ({ side, kind, numbers, near: kind === "agent" && numbers[0] })),
      );
      const at = all.findIndex(({ side, numbers }) => `${[side, kind, numbers]}` === `${this.player.target}`);
      const hit = all[(at + 1) % all.length];
      if (hit) this.select(hit.side, hit);
    },
    onKey(event) {
      const { player } = this;
      const zoom = (factor) => () => this.$refs.graphs.forEach(({ stage }) => stage.view.zoom(factor));
      const action = {
        " ": () => (player.playing ? player.pause() : player.play()),
        arrowright: () => player.stepBy(1),
        arrowleft: () => player.stepBy(-1),
        r: () => this.reset(false),
        n: () => this.reset(true),
        a: () => this.selectNext("agent", (stage) => stage.nodes.map(([number]) => [number])),
        e: () => this.selectNext("edge", (stage) => stage.pairs(this.lastAgent)),
        k: () =>
          this.selectNext("token", (stage) => [...stage.tokens.values()].flatMap((x) => (x.ended ? [] : [[x.number]]))),
        u: () => this.tool && this.selected && this.picked(clickOn(this.selected.side, this.selected)),
        ...(this.$el.closest(".guided") && { pagedown: () => this.move(1), pageup: () => this.move(-1) }),
        "+": zoom(1.5),
        "-": zoom(1 / 1.5),
        escape: () => (this.tool ? this.picked(null) : (this.select(0, null), (this.view.resource = ""))),
      }[shortcut(event)];
      if (action) event.preventDefault();
      action?.();
    },
  },
};

// The first page's network, which only plays.
export const Preview = {
  mixins: [Connected],
  components: { Graph, GraphKey },
  data: () => ({ view: { layout: "traffic", hidden: [], shown: [] } }),
  template: /* HTML */ `
    <div class="card graph">
      <Graph
        label="Task tokens flowing through a network of agents"
        :view="view"
        :still="true"
        :resources="run.sides[0].resources"
        :picture="frame && frame.pictures[0]"
        :glide="glide"
        @pick="$refs.more.click()"
      />
      <GraphKey v-model="view" :legend="run.sides[0].legend">
        <a ref="more" :href="'/' + run.settings.model" data-play hidden></a>
        <button :aria-disabled="player.playing" @click="player.play()">Play</button>
        <button :aria-disabled="!player.playing" @click="player.pause()">Pause</button>
      </GraphKey>
    </div>
  `,
  mounted() {
    if (!matchMedia("(prefers-reduced-motion: reduce)").matches) this.player.play();
  },
};
