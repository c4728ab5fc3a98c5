// The tabs beside the graph: the lesson, settings, the inspector, interventions and downloads.

const DOWNLOADS = { data: "Data (CSV)", graph: "Graph (GraphML)", picture: "Picture (PNG)", python: "Python lines" };
const SHORTCUTS = [["Space", "play or pause"], ["→ ←", "one step on or back"], ["R", "reset"], ["N", "new seed"], ["A", "inspect the next agent"], ["E", "inspect its next edge"], ["K", "inspect the next token"], ["T", "light or dark"], ["Esc", "let go"]];

const INTERVENTION_WORDS = { shift: ["Shift demand"], add: ["Add an agent"], rate: ["Set task rate", "New task rate"] };

class Sidebar {
  constructor(page) {
    this.page = page;
    this.tabs = h("div.tabs", { role: "tablist" });
    this.body = h("div.tab-body", { role: "tabpanel", tabindex: 0 });
    this.inspector = h("div.inspector");
    this.element = h("aside.card.sidebar", {}, this.tabs, this.body);
    this.current = page.lesson ? "Lesson" : "Settings";
    this.events = h("div");
    this.tools = new Map();
    this.panels = {};
    this.makers = {
      ...(page.lesson && { Lesson: () => (this.panels.lesson ??= this.lesson()) }),
      Settings: () => page.settings.element,
      Inspect: () => this.inspector,
      Intervene: () => (this.panels.interventions ??= this.interventions()),
      Save: () => this.downloads(),
    };
    fill(this.tabs, Object.keys(this.makers).map((tab) => button(tab, () => this.open(tab), { role: "tab" })));
    this.showInspection(null);
  }

  // Controls are kept and updated, so that the focus stays where it is.
  open(name = this.current) {
    const left = name !== this.current;
    this.current = name;
    if (left) this.body.scrollTop = 0;
    if (left && this.page.tool) this.page.chooseTool(null);
    for (const tab of this.tabs.children) tab.setAttribute("aria-selected", String(tab.textContent === name));
    keep(this.body, this.makers[name]());
    for (const [tool, control] of this.tools) control.setAttribute("aria-pressed", String(this.page.tool === tool));
    if (name === "Intervene") this.showEvents();
  }

  showEvents() {
    const { page } = this;
    const made = page.state.sides.flatMap((side, k) => side.events.map(([step, action]) => `${page.sideName(k)}${page.lab.unit} ${step}: ${action}`));
    this.undo ??= button("Undo the last", () => page.undo());
    this.clear ??= button("Clear and start again", () => page.reset({ events: ["", ""] }));
    this.undo.disabled = !page.undoable.length;
    keep(this.events, made.length > 0 && [
      h("h4", {}, "In this run"),
      h("ul.events", {}, made.map((text) => h("li", {}, text))),
      (this.panels.undo ??= h("div.inline", {}, this.undo, this.clear)),
    ]);
  }

  lesson() {
    const { lesson, lessonName, shell } = this.page;
    const names = Object.keys(shell.site.lessons);
    const next = lessonName && names[names.indexOf(lessonName) + 1];
    return h("div.lesson", {},
      h("h2", {}, lesson.title),
      h("p.question", {}, lesson.question),
      lesson.watch && [h("h4", {}, "Watch"), h("p", {}, lesson.watch)],
      lesson.try_this && [h("h4", {}, "Try"), h("p", {}, lesson.try_this)],
      lesson.claim && h("details", {}, h("summary", {}, "What many runs show"), h("p", {}, lesson.claim.text)),
      next && h("p", {}, shell.lessonLink(next, `Next: ${shell.site.lessons[next].title}`)));
  }

  showInspection(inspection, gone) {
    const kinds = "rate" in this.page.lab.interventions ? "an agent, a link or a token" : "an agent or an edge";
    if (inspection) return fill(this.inspector, h("h2", {}, inspection.title), inspection.panels.map(panel));
    fill(this.inspector,
      h("p.hint", {}, gone ? "That one is not there at this step. " : "", `Click ${kinds} to look inside.`),
      h("h4", {}, "Keys"),
      h("dl", {}, SHORTCUTS.map(([key, meaning]) => [h("dt", {}, h("kbd", {}, key)), h("dd", {}, meaning)])));
  }

  interventions() {
    const { page } = this;
    const kinds = page.lab.interventions;
    if (!Object.keys(kinds).length) return h("p.hint", {}, "This model takes no interventions.");
    const tasks = "hierarchy" in page.lab.legend;
    const tool = (name, text) => this.tools.set(name, button(text, () => page.chooseTool(page.tool === name ? null : name))).get(name);
    const others = Object.entries(kinds).filter(([kind]) => !["link", "cut", "remove"].includes(kind));
    const control = ([kind, { example, help }]) => {
      const [text, label] = INTERVENTION_WORDS[kind] || [fieldName(kind), `${fieldName(kind)} what`];
      const input = example !== kind && h("input", { type: "text", "aria-label": label, value: example.slice(kind.length + 1) });
      return h("div.inline", {}, input, button(text, () => page.intervene(input ? `${kind} ${input.value}` : kind), { title: help }));
    };
    const typed = h("input", { type: "text", placeholder: Object.values(kinds).at(0).example, "aria-label": "Intervention in words", onkeydown: (event) => event.key === "Enter" && page.intervene(typed.value) });
    return h("div", {},
      h("p.hint", {}, "These act ", h("b", {}, "now"), ", and become part of the run and its link."),
      (kinds.link || kinds.cut || kinds.remove) && h("h4", {}, "Choose a tool, then click the graph"),
      h("div.inline", {},
        kinds.link && [tool(">", tasks ? "Make superior" : "Draw an edge"), tool("-", tasks ? "Make peers" : "Draw both ways")],
        kinds.cut && tool("cut", "Cut an edge"), kinds.remove && tool("remove", "Remove an agent")),
      others.length > 0 && [h("h4", {}, "Change the world"), others.map(control)],
      h("h4", {}, "Or type one"),
      h("div.inline", {}, typed, button("Apply", () => page.intervene(typed.value))),
      this.events);
  }

  downloads() {
    const { page } = this;
    const save = (what, side) => page.player.pause().then(async () => {
      const file = await page.shell.connection.call("download", { what, side });
      saveFile(file.name, Uint8Array.from(atob(file.content), (letter) => letter.charCodeAt(0)));
    }).catch(page.shell.fail);
    this.link = h("input", { type: "text", readonly: "", "aria-label": "Link to this run", value: location.origin + page.address(), onfocus: (event) => event.target.select() });
    const copy = () => {
      this.link.select();
      document.execCommand("copy"); // The clipboard API is closed to a room served over plain HTTP.
      page.shell.tell("The link is copied.", "good");
    };
    return h("div", {},
      page.state.sides.map((_, side) => [
        h("h4", {}, `${page.sideName(side)}Download`),
        h("div.inline", {}, Object.entries(DOWNLOADS).map(([what, text]) => button(text, () => save(what, side)))),
      ]),
      page.manyCurves && h("div.inline", {}, button("Many runs (CSV)", () => saveFile(`${page.lab.model}-many-runs.csv`, page.manyCurves))),
      !page.shell.embedded && [
        h("h4", {}, "Link to this moment"),
        h("div.inline", {}, this.link, button("Copy", copy)),
        h("p.hint", {}, "It holds the settings, the seed and the interventions. It cannot hold an uploaded problem."),
      ]);
  }
}
