// A native HTML input for the Python forms. Vuetify's menus fail accessibility checks, and its file drop cannot be used
// with a keyboard.
import { keptForm } from "coordlab/tab";

const box = (condition) => /* HTML */ `
  <div ${condition} class="control">
    <select v-if="kind === 'select'" v-bind="common" :value="shown" @change="send">
      <option v-for="[each, text] in options" :key="each" :value="each" :selected="each === shown">{{ text }}</option>
    </select>
    <textarea v-else-if="kind === 'textarea'" v-bind="common" :value="shown" @input="type" @change="send"></textarea>
    <input
      v-else
      :type="kind === 'number' ? 'text' : kind"
      :class="kind"
      :role="kind === 'number' && 'spinbutton'"
      v-bind="common"
      :value="shown"
      @input="type"
      @change="send"
      @keydown.enter="enter"
      @keydown.up="nudge($event, 1)"
      @keydown.down="nudge($event, -1)"
      @blur="more['data-brief'] && typed === null && edited('')"
    />
    <input
      v-if="slider"
      type="range"
      v-bind="slider"
      :value="shown"
      tabindex="-1"
      aria-hidden="true"
      @input="type"
      @change="send"
    />
  </div>
`;

// `kind` is select, textarea, file or a type of input. What is being typed stays until it is sent.
// A number is typed as text, so that Python can name a slip: a browser's number box turns "2,5" into 25.
// With `help`, it draws its own label and help. Each widget costs the server a millisecond, and a room opens thousands.
export const Control = {
  data: () => ({ typed: null }),
  template: /* HTML */ `
    <label v-if="kind === 'file'" class="file">
      {{ label }}
      <input type="file" v-bind="more" :aria-label="label" @change="upload" />
    </label>
    <label v-else-if="kind === 'checkbox'" class="tick">
      <input type="checkbox" v-bind="more" :checked="value" @change="edited($event.target.checked)" />
      {{ label }}
    </label>
    <div v-else-if="help !== null" class="field">
      <span :title="more.name">{{ label }}</span>
      ${box("")}
      <small :id="more['aria-describedby']">{{ help }}</small>
    </div>
    ${box("v-else")}
  `,
  computed: {
    common() {
      return { "aria-label": this.label, ...this.more };
    },
    shown() {
      return this.typed ?? this.value;
    },
  },
  watch: {
    // A menu may turn into a text box and back. Keep the keyboard focus when it does, but not the menu's choice.
    kind(_, was) {
      if (was === "select") this.typed = null;
      if (this.$el.contains(document.activeElement))
        this.$nextTick(() => this.$el.querySelector("input, select").focus());
    },
    // Python has answered an edit. Someone who has typed on since then keeps their text.
    revision() {
      if (this.typed === this.sent) this.typed = null;
    },
    shown: {
      immediate: true,
      handler(text) {
        if (this.store) sessionStorage["coordlab-form"] = JSON.stringify({ ...keptForm(), [this.store]: `${text}` });
      },
    },
  },
  methods: {
    type({ target }) {
      this.typed = target.value;
    },
    send({ target }) {
      this.edited((this.typed = this.sent = target.value));
    },
    nudge(event, change) {
      const value = Number((Number(event.target.value) + change).toPrecision(15));
      const { min, max } = this.more;
      if (this.kind !== "number" || !(value >= (min ?? -Infinity) && value <= (max ?? Infinity))) return;
      event.preventDefault();
      this.send({ target: { value: `${value}` } });
    },
    enter({ target }) {
      this.entered(target.value);
    },
    async upload({ target }) {
      const [file] = target.files;
      if (file) this.edited(file.name, [await file.slice(0, this.value + 1).arrayBuffer()]);
      target.value = "";
    },
  },
};
