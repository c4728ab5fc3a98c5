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

class Settings {
  constructor(page) {
    this.page = page;
    this.side = 0;
    this.element = h("div.settings");
  }

  // Starts from what is running.
  reset() {
    this.draft = this.page.state.sides.map((side) => ({ ...side.values }));
    this.seed = this.page.lab.seed;
    this.side = Math.min(this.side, this.draft.length - 1);
    this.changed = false;
    this.render();
  }

  // Interventions belong to the run, not to the draft.
  wanted() {
    return this.draft.map((values, k) => ({ ...values, events: (this.page.state.sides[k] || this.page.state.sides[0]).values.events || "" }));
  }

  edit(name, value) {
    const values = this.draft[this.side];
    if (value === "") delete values[name];
    else values[name] = value;
    if (name === "problem") for (const tied of ["n_agents", "n_actions", "graph", "degree", "objective", "ids"]) delete values[tied];
    if (name === "network") for (const tied of ["n_agents", "names", "ids"]) delete values[tied];
    if (name === "graph") delete values.ids;
    if (this.page.lab.fields.some((field) => name in field.only_with)) this.render();
    this.touch();
  }

  // Before the first step nothing can be lost, so a change takes effect at once.
  touch() {
    this.changed = true;
    this.page.playerChanged();
    if (this.page.player.step === 0 && !this.page.player.playing) this.page.reset();
  }

  control(field) {
    const { name, kind, low, high } = field;
    const choices = kind === "bool" ? [true, false] : field.choices;
    const running = this.page.state.sides[this.side] || this.page.state.sides[0];
    const value = this.draft[this.side][name] ?? running.resolved[name] ?? field.default ?? "";
    const common = { "aria-label": fieldName(name), name, onchange: (event) => this.edit(name, event.target.value) };
    if (kind === "int" || kind === "float") return h("input", { ...common, type: "number", min: low, max: high, step: kind === "int" ? 1 : "any", placeholder: "none", value });
    if (!choices.length) return h("input", { ...common, type: "text", value });
    const options = choices.includes(value) ? choices : [...choices, value];
    const select = h("select", { ...common, onchange: (event) => choose(event.target.value) },
      options.map((option) => h("option", { value: option }, String(option).slice(0, 60) || "none")),
      name === "graph" && h("option", { value: OTHER }, "Type edges…"));
    const choose = (choice) => {
      if (choice !== OTHER) return this.edit(name, choice);
      const input = h("input", { ...common, type: "text", placeholder: "1-2,3>1", value: choices.includes(value) ? "" : value });
      select.replaceWith(input);
      input.focus();
    };
    select.value = value;
    return select;
  }

  row(field) {
    const upload = UPLOADS[field.name] && fileButton(`Upload ${field.name}`, UPLOADS[field.name], this.page.shell, async (file) => {
      await this.page.shell.connection.call("upload", file);
      const values = this.draft[this.side];
      if (/\.col$/i.test(file.name)) values.colours ??= 4;
      this.edit(field.name, file.name);
      if (this.page.player.step > 0 || this.page.player.playing) await this.page.reset();
    });
    return h("div.field", { title: `${field.name}: ${field.help}` }, h("span", {}, fieldName(field.name)), this.control(field), upload);
  }

  render() {
    const focused = this.element.contains(document.activeElement) && document.activeElement.name;
    const wasOpen = this.more && this.more.open;
    const comparing = this.draft.length > 1;
    const running = this.page.state.sides[this.side] || this.page.state.sides[0];
    const applies = (field) => Object.entries(field.only_with).every(([slot, methods]) => methods.includes(this.draft[this.side][slot] ?? running.resolved[slot]));
    const fields = this.page.lab.fields.filter(({ name }) => name !== "events" && name !== "collect_agents").filter(applies);
    const isMain = (field) => field.main || (field.name === "colours" && "colours" in this.draft[this.side]);
    const sideButton = (_, k) => button(`Side ${"AB"[k]}`, () => {
      this.side = k;
      this.render();
    }, { "aria-pressed": String(k === this.side) });
    const compare = button(comparing ? "Stop comparing" : "Compare two settings", () => {
      this.draft = comparing ? [this.draft[0]] : [this.draft[0], { ...this.draft[0] }];
      this.side = this.draft.length - 1;
      this.page.reset();
    });
    this.more = h("details", { open: wasOpen ? "" : null }, h("summary", {}, "More settings"), fields.filter((field) => !isMain(field)).map((field) => this.row(field)));
    const seed = h("input", { type: "number", min: 0, name: "seed", "aria-label": "Seed", value: this.seed, onchange: (event) => {
      this.seed = event.target.value;
      this.touch();
    } });
    fill(this.element,
      h("p.hint", {}, "Once a run has started, these act ", h("b", {}, "on Reset"), "."),
      h("div.inline", {}, comparing && this.draft.map(sideButton), compare),
      h("div.field", { title: "One seed decides a run. Both sides share it." }, h("span", {}, "Seed"), seed),
      fields.filter(isMain).map((field) => this.row(field)),
      this.more);
    if (focused) this.element.querySelector(`[name="${focused}"]`)?.focus();
  }
}
