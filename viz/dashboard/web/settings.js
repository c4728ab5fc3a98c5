// The parameter controls, made from the server's descriptions. They edit a draft until Reset.

const WORDS = {
  n_agents: "Agents", n_actions: "Actions", n_resources: "Resource types", unseen: "Unseen cells",
  max_partners: "Most partners", sigma: "Spread σ", alpha: "Learning rate α", epsilon: "Exploration ε",
  temperature: "Temperature τ", step_size: "Step size α", window: "Window W", first_q: "First Q",
};
const UPLOADS = { problem: ".yaml,.yml,.xml,.xcsp,.wcsp,.col,.csv,.tsv,.txt", graph: ".csv,.tsv,.txt,.graphml", network: ".csv,.tsv,.txt,.graphml" };
const OTHER = "\u0000other";

function fieldName(name) {
  return WORDS[name] || name[0].toUpperCase() + name.slice(1).replaceAll("_", " ");
}

// What belongs to one problem or network, and goes when another is chosen.
const TIED = {
  problem: ["n_agents", "n_actions", "graph", "degree", "ids", "events"],
  network: ["n_agents", "names", "ids", "events"],
  graph: ["ids"],
};

// One parameter's row. It is made once, so that nothing changes under the hands of someone typing.
class Field {
  constructor(description, onEdit, upload) {
    const { name, kind, low, high, help } = description;
    const common = { "aria-label": fieldName(name), name };
    this.choices = kind === "bool" ? [true, false] : description.choices;
    const type = kind === "int" || kind === "float" ? { type: "number", min: low, max: high, step: kind === "int" ? 1 : "any", placeholder: "automatic" } : { type: "text" };
    this.input = h("input", { ...common, ...type, oninput: () => (this.typing = true), onblur: () => (this.typing = false), onchange: () => {
      this.typing = false;
      onEdit(this.input.value);
    } });
    this.select = type.type === "text" && this.choices.length > 0 && h("select", { ...common, onchange: () => {
      if (this.select.value !== OTHER) return onEdit(this.select.value);
      this.select.replaceWith(Object.assign(this.input, { placeholder: "1-2,3>1", value: this.choices.includes(this.value) ? "" : this.value }));
      this.input.focus();
    } });
    this.element = h("div.field", { title: `${name}: ${help}` }, h("span", {}, fieldName(name)), this.select || this.input, upload);
  }

  show(value) {
    const inHand = document.activeElement === this.input;
    if (this.select) {
      if (inHand) return;
      if (this.input.parentNode) this.input.replaceWith(this.select);
      if (value !== this.value) {
        const options = new Set([...this.choices, value].map(String));
        fill(this.select, [...options].map((option) => h("option", { value: option }, shortened(option, 60) || "automatic")),
          this.select.name === "graph" && h("option", { value: OTHER }, "Type edges…"));
      }
      this.select.value = this.value = value;
    } else if (!this.typing && this.input.value !== String(value)) {
      this.input.value = value;
      if (inHand) this.input.select();
    }
  }
}

class Settings {
  constructor(page) {
    this.page = page;
    this.side = this.edits = 0;
    this.fields = new Map();
    this.uploaded = {};
    this.seedField = new Field({ name: "seed", kind: "int", low: 0, choices: [], help: "One seed decides a run. Both sides share it." }, (value) => {
      this.seed = value;
      this.touch();
    });
    this.sideButtons = [0, 1].map((k) => button(`Side ${"AB"[k]}`, () => {
      this.side = k;
      this.render();
    }));
    this.compare = button("", () => {
      this.draft = this.draft.length > 1 ? [this.draft[0]] : [this.draft[0], { ...this.draft[0] }];
      this.side = this.draft.length - 1;
      this.edits++;
      this.render();
      this.page.reset();
    });
    [this.sides, this.main, this.more] = [h("div.inline"), h("div"), h("div")];
    this.element = h("div.settings", {},
      h("p.hint", {}, "Once a run has started, these act ", h("b", {}, "on Reset"), "."),
      this.sides, this.seedField.element, this.main, h("details", {}, h("summary", {}, "More settings"), this.more));
  }

  // Starts from what is running, unless there have been edits since that was asked for.
  reset(edits = this.edits) {
    if (edits === this.edits) {
      this.draft = this.page.state.sides.map((side) => ({ ...side.values }));
      this.draft.forEach((values) => delete values.events);
      this.seed = this.page.lab.seed;
      this.changed = false;
    }
    this.side = Math.min(this.side, this.draft.length - 1);
    this.render();
  }

  running(side) {
    return this.page.state.sides[side] || this.page.state.sides[0];
  }

  // Interventions belong to the run, and stay unless the draft has dropped them.
  wanted() {
    return this.draft.map((values, k) => ({ events: this.running(k).values.events || "", ...values }));
  }

  change(name, value, keepTied = false) {
    const values = this.draft[this.side];
    values[name] = value;
    for (const tied of keepTied ? [] : TIED[name] || []) values[tied] = "";
    if (name === "problem") {
      values.colours = /\.col$/i.test(value) ? values.colours || 4 : "";
      if (!/\.(csv|tsv|txt)$/i.test(value)) values.objective = "";
    }
  }

  touch() {
    this.changed = true;
    this.edits++;
    this.render();
    this.page.playerChanged();
    // Before the first step nothing can be lost, so a change takes effect at once.
    if (this.page.player.step === 0 && !this.page.player.playing) this.page.reset();
  }

  // A newer copy of a problem keeps its graph. A file that is refused changes nothing.
  async upload(name, file) {
    const known = await this.page.shell.connection.call("upload", file);
    const [before, last] = [structuredClone(this.draft), this.uploaded[name]];
    this.change(name, known, name === "problem" && last?.name === file.name && last.known === this.draft[this.side][name]);
    if (await this.page.reset()) this.uploaded[name] = { name: file.name, known };
    else this.draft = before;
    this.render();
  }

  field(description) {
    const { name } = description;
    const key = JSON.stringify(description);
    if (!this.fields.has(key)) {
      const upload = UPLOADS[name] && fileButton(`Upload ${name}`, UPLOADS[name], this.page.shell, (file) => this.upload(name, file));
      this.fields.set(key, new Field(description, (value) => {
        this.change(name, value);
        this.touch();
      }, upload));
    }
    const field = this.fields.get(key);
    field.show(this.draft[this.side][name] ?? this.running(this.side).resolved[name] ?? description.default ?? "");
    return field.element;
  }

  render() {
    const [values, comparing] = [this.draft[this.side], this.draft.length > 1];
    const applies = (field) => Object.entries(field.only_with).every(([slot, methods]) => methods.includes(values[slot] ?? this.running(this.side).resolved[slot]));
    const fields = this.page.lab.fields.filter(({ name }) => name !== "events" && name !== "collect_agents").filter(applies);
    const isMain = (field) => field.main || (field.name === "colours" && values.colours);
    this.sideButtons.forEach((each, k) => each.setAttribute("aria-pressed", String(k === this.side)));
    const words = comparing ? "Stop comparing" : "Compare two settings";
    if (this.compare.textContent !== words) this.compare.textContent = words;
    this.seedField.show(this.seed);
    keep(this.sides, comparing && this.sideButtons, this.compare);
    keep(this.main, fields.filter(isMain).map((field) => this.field(field)));
    keep(this.more, fields.filter((field) => !isMain(field)).map((field) => this.field(field)));
  }
}
