// A small sweep, with progress, cancel and the same report that `coordlab sweep` writes.

const EXAMPLE_SWEEPS = {
  "Graphs and noise": `name = "Graphs and noise"
model = "coordination"
runs = 1000
seed = 1
baseline = { graph = "independent" }

[parameters]
graph = ["independent", "matched", "complete"]
noise = [0, 50, 100]
`,
  "Ways to adapt": `name = "Ways to adapt"
model = "task-network"
runs = 6
seed = 1
steps = 1000

[parameters]
adaptation = ["static", "random", "learn-adapt"]
n_agents = 30
`,
};

class ExperimentsPage {
  constructor(shell) {
    this.shell = shell;
    this.text = h("textarea", { "aria-label": "Sweep file", spellcheck: "false", oninput: () => this.write(this.text.value) });
    this.text.value = sessionStorage.getItem("coordlab-sweep") ?? Object.values(EXAMPLE_SWEEPS)[0];
    this.runButton = button("Run", () => this.run(), { class: "lead" });
    this.cancelButton = button("Cancel", () => this.cancel(), { disabled: "" });
    this.status = h("p.hint", { role: "status" });
    this.saving = h("div.inline");
    this.report = h("section.card.report", {}, h("p.hint", {}, "The report appears here."));
    const example = ([name, text]) => button(name, () => this.write(text));
    this.element = h("main.experiments", {},
      h("section.card.editor", {},
        h("h2", {}, "Experiments"),
        h("p.hint", {}, "A list of values is swept. Every setting runs on the same seeds, so differences are paired."),
        h("div.inline", {}, Object.entries(EXAMPLE_SWEEPS).map(example)),
        this.text,
        h("div.inline", {}, this.runButton, this.cancelButton, button("Save sweep file", () => saveFile("sweep.toml", this.text.value))),
        this.status, this.saving),
      this.report);
  }

  write(text) {
    if (this.text.value !== text) this.text.value = text;
    sessionStorage.setItem("coordlab-sweep", text);
  }

  setRunning(ticket, message) {
    this.ticket = ticket;
    this.runButton.disabled = Boolean(ticket);
    this.cancelButton.disabled = !ticket;
    fill(this.status, message);
  }

  async run() {
    const { connection } = this.shell;
    const [ticket, text] = [{}, this.text.value];
    const showProgress = ({ done, total }) => fill(this.status, h("progress", { value: done / total }), ` ${done.toLocaleString("en")} of ${total.toLocaleString("en")} runs`);
    this.shell.tell(null);
    this.setRunning(ticket, "Starting…");
    const result = await connection.call("sweep", { text, origin: location.origin })
      .then((status) => connection.follow(status, showProgress, () => this.ticket === ticket))
      .catch(this.shell.fail);
    if (this.ticket !== ticket) return;
    this.setRunning(null, result ? "Finished." : "Stopped.");
    if (!result) return;
    if (result.drawnSeed !== null && this.text.value === text) this.write(`seed = ${result.drawnSeed}\n${text}`);
    fill(this.report, h("iframe", { title: "Report", sandbox: "allow-popups allow-popups-to-escape-sandbox", srcdoc: result.report }));
    fill(this.saving, button("Report (HTML)", () => saveFile("report.html", result.report)), button("Summary (CSV)", () => saveFile("summary.csv", result.summary)));
  }

  cancel() {
    this.setRunning(null, "Cancelled.");
    this.shell.connection.call("cancel");
  }

  close() {
    if (this.ticket) this.cancel();
  }
}
