// The graph as a component, and the legend beneath it. They know no model.
import { EDGES, SWITCHES } from "coordlab/palette";
import { Stage } from "coordlab/stage";
import { Themed } from "coordlab/theme";

// `view` is {layout, hidden, shown}. `picture` is {nodes, tokens, structure}, and `glide` the ms to move there.
export const Graph = {
  mixins: [Themed],
  props: ["label", "picture", "glide", "view", "selected", "path", "opinions", "needed", "resources", "still"],
  template: /* HTML */ `
    <div class="surface" ref="box">
      <canvas ref="canvas" role="img" :aria-label="label" @click="pick" @mousemove="point"></canvas>
      <b v-if="picture" class="note">{{ picture.structure.note }}</b>
    </div>
  `,
  mounted() {
    this.stage = new Stage(this.$refs.canvas, !this.still);
    const follow = (source, handler) => this.$watch(source, handler, { immediate: true });
    follow("colours", (colours) => this.stage.redraw({ colours }));
    follow("view.hidden", (hidden) => this.stage.redraw({ hidden }));
    follow("view.shown", (shown) => this.stage.redraw({ shown }));
    follow("view.resource", (resource) => this.stage.redraw({ resource }));
    follow("resources", (resources = []) => this.stage.redraw({ resources }));
    follow("needed", (needed) => this.stage.redraw({ needed }));
    follow("view.layout", (layout) => this.stage.arrange(layout));
    follow("picture", (picture) => picture && this.stage.show(picture, this.glide));
    follow("marks", (marks) => this.stage.mark(...marks));
  },
  computed: {
    marks() {
      return [this.selected ?? null, this.path ?? [], this.opinions ?? []];
    },
  },
  methods: {
    resize() {
      this.stage.resize();
    },
    pick({ offsetX, offsetY }) {
      if (!this.stage.view.dragged) this.$emit("pick", this.stage.at(offsetX, offsetY));
    },
    point({ offsetX, offsetY, target }) {
      if (this.stage.edges.size < 4000) target.style.cursor = this.stage.at(offsetX, offsetY) ? "pointer" : "";
    },
  },
};

// The sign for one kind of thing in the picture. An edge's has the colour that the edge is drawn in.
const Key = {
  props: ["kind"],
  data: () => ({ EDGES }),
  template: /* HTML */ `
    <span class="key" :class="kind" :style="EDGES[kind] && { color: 'var(--' + EDGES[kind].colour + ')' }"></span>
  `,
};

// Some kinds of edge in words, while their switch is on. `lists` has the texts of each kind.
export const EdgeLists = {
  components: { Key },
  props: ["lists", "legend", "view"],
  template: /* HTML */ `
    <div v-if="shown.length" class="edge-lists" role="group" aria-label="Links by name">
      <template v-for="[kind, texts] in shown">
        <b>
          <Key :kind="kind" />
          {{ texts.length }} {{ legend[kind] }}
        </b>
        <ul v-if="texts.length" :class="kind" tabindex="0" :aria-label="legend[kind]">
          <li v-for="text in texts">{{ text }}</li>
        </ul>
      </template>
    </div>
  `,
  computed: {
    shown() {
      return Object.entries(this.lists).filter(([kind]) => this.view.shown.includes(EDGES[kind].switch));
    },
  },
};

// The legend, which turns kinds of edge on and off and chooses the layout. `v-model` is the view.
export const GraphKey = {
  components: { Key },
  props: ["legend", "modes", "value"],
  data: () => ({ EDGES, SWITCHES }),
  template: /* HTML */ `
    <div class="under">
      <ul class="legend" aria-label="Legend">
        <li v-for="[kind, text] in entries" :key="kind">
          <label>
            <input
              v-if="kind in EDGES && !EDGES[kind].switch"
              type="checkbox"
              :checked="!value.hidden.includes(kind)"
              @change="toggle('hidden', kind)"
            />
            <input
              v-if="SWITCHES.includes(kind)"
              type="checkbox"
              :checked="value.shown.includes(kind)"
              @change="toggle('shown', kind)"
            />
            <Key :kind="kind" />
            {{ text }}
          </label>
        </li>
      </ul>
      <slot></slot>
      <select v-if="modes" aria-label="Layout" :value="value.layout" @change="set({ layout: $event.target.value })">
        <option v-for="(text, mode) in modes" :value="mode">{{ text }}</option>
      </select>
    </div>
  `,
  computed: {
    // Edges that belong to a switch are listed only while it is on. A matrix has nothing but edges.
    entries() {
      const isListed = ([kind]) => !EDGES[kind]?.switch || this.value.shown.includes(EDGES[kind].switch);
      const isOfEdges = (kind) => kind in EDGES || Object.values(EDGES).some((style) => style.switch === kind);
      const isDrawn = ([kind]) => this.value.layout !== "matrix" || isOfEdges(kind);
      return Object.entries(this.legend).filter(isListed).filter(isDrawn);
    },
  },
  methods: {
    set(changes) {
      this.$emit("input", { ...this.value, ...changes });
    },
    toggle(list, kind) {
      const kinds = this.value[list];
      this.set({ [list]: kinds.includes(kind) ? kinds.filter((each) => each !== kind) : [...kinds, kind] });
    },
  },
};
