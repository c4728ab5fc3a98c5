// The first page: a network at work, and the lessons.

const SHOWPIECE = { model: "task-network", sides: [{ n_agents: 30, degree: 4, window: 40 }], seed: 1 };

class HomePage {
  constructor(shell) {
    this.shell = shell;
    this.stage = new Stage("Task tokens flowing through a network of agents", () => shell.go("/task-network", true), false);
    this.playButton = button("Play", () => this.player?.play());
    this.pauseButton = button("Pause", () => this.player?.pause());
    this.legend = h("div");
    const lessons = Object.entries(shell.site.lessons);
    const card = ([name, lesson]) => h("li", {}, shell.lessonLink(name, [
      h("small", {}, `${shell.site.numbered.indexOf(name) + 1 || "Yours"} · ${shell.site.models[lesson.model]}`),
      h("h3", {}, lesson.title),
      h("p", {}, lesson.question),
    ], "card"));
    const openOwn = async (file) => shell.showOwnLesson(await shell.connection.call("lesson", file));
    this.element = h("main.home", {},
      h("section.hero", {},
        h("div", {},
          h("h1", {}, "Agents that learn whom to work with"),
          h("p", {}, "Watch a team find out who must coordinate, and an organisation rewire itself around its work. Pause, look inside any agent, and change the world."),
          h("div.inline", {}, shell.lessonLink(lessons[0][0], "Start the first lesson", "lead"), fileButton("Load a lesson file", ".toml", shell, openOwn))),
        h("div.card.graph", {}, this.stage.element, h("div.under", {}, this.legend, h("span.inline", {}, this.playButton, this.pauseButton)))),
      h("ol.lessons", { "aria-label": "Lessons" }, lessons.map(card)));
    this.start().catch(shell.fail);
  }

  async start() {
    const opened = await this.shell.connection.call("configure", SHOWPIECE);
    if (this.closed) return;
    fill(this.legend, legend(opened.lab.legend));
    this.player = Object.assign(new Player(this.shell, this, opened), { speed: 4 });
    this.player.present(this.player.absorb(opened.frame), 0);
    if (!matchMedia("(prefers-reduced-motion: reduce)").matches) this.player.play();
  }

  showFrame(frame, glide) {
    this.stage.show(frame.sides[0], glide);
  }

  showInspection() {}

  playerChanged() {
    this.pauseButton.disabled = !this.player.playing;
  }

  playerFailed(error) {
    this.shell.fail(error);
  }

  close() {
    this.closed = true;
    this.player?.close();
  }
}
