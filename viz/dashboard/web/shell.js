// The frame around every page: header, address, theme, messages and keys.

const REDIAL = 3000; // In ms. Left alone, Solara waits up to a minute between tries, and then gives up.

class Shell {
  constructor(root, connection, embedded) {
    Object.assign(this, { root, connection, embedded });
    this.fail = (error) => error instanceof Lost || this.tell(error.message);
    this.nav = h("nav", { "aria-label": "Pages" });
    this.body = h("div.page");
    this.toast = h("div.toast", { hidden: "" });
    this.busy = h("div.busy", { role: "status", hidden: "" });
    const brand = h("b", {}, "Coordlab");
    const theme = button("Light / dark", () => this.toggleTheme(), { title: "T" });
    root.className = embedded ? "coordlab embedded" : "coordlab";
    root.tabIndex = -1;
    if (!embedded) document.documentElement.lang = "en";
    root.dataset.theme = localStorage.getItem("coordlab-theme") || (matchMedia("(prefers-color-scheme: dark)").matches ? "dark" : "light");
    fill(root, !embedded && h("header", {}, this.link("/", brand, "brand"), this.nav, theme), this.body, this.toast, this.busy);

    this.listeners = new AbortController();
    const options = { signal: this.listeners.signal };
    (embedded ? root : document).addEventListener("keydown", (event) => this.onKey(event), options);
    // After a mouse click, Space must mean play or pause, not that button again.
    root.addEventListener("click", (event) => event.detail && event.target.matches("button, canvas") && !document.activeElement.matches("input") && root.focus({ preventScroll: true }));
    if (!embedded) window.addEventListener("popstate", () => location.reload(), options);
    // Solara's own root component knows how the connection stands.
    this.unwatch = !embedded && window.app.$watch((app) => (app.needsRefresh ? "gone" : app.connectionStatus), (status) => this.connectionChanged(status));
    this.watch = setInterval(() => this.showWaiting(), 250);
    this.start().catch(this.fail);
  }

  async start() {
    this.site = await this.connection.call("site");
    if (this.embedded) this.showLab(await this.connection.call("resume"));
    else await this.open(location.pathname + location.search);
  }

  // The address holds the run and its step, so the page can always be opened again from it.
  connectionChanged(status) {
    if (status === "gone") location.reload();
    if (status !== "connected") {
      this.lost ??= { playing: Boolean(this.page?.player?.playing), timer: setInterval(this.connection.redial, REDIAL) };
    } else if (this.lost) {
      const { playing, timer } = this.lost;
      clearInterval(timer);
      this.lost = null;
      this.page?.noteAddress?.();
      this.connection.giveUp();
      if (!this.site) location.reload();
      else if (this.page !== this.experiments) this.open(location.pathname + location.search, playing).catch(this.fail);
    }
  }

  link(address, content, className = "", autoplay = false) {
    const onclick = (event) => {
      if (event.ctrlKey || event.metaKey || event.shiftKey) return;
      event.preventDefault();
      this.go(address, autoplay);
    };
    return h("a", { href: address, class: className, onclick }, content);
  }

  lessonLink(name, content, className) {
    return this.link(`/${this.site.lessons[name].model}?lesson=${encodeURIComponent(name)}`, content, className, true);
  }

  go(address, autoplay) {
    history.pushState(null, "", address);
    this.open(address, autoplay).catch(this.fail);
  }

  async open(address, autoplay) {
    const path = address.split("?")[0].split("/")[1];
    const ticket = (this.opening = {});
    this.page?.close();
    this.tell(null);
    if (path === "") return this.show(new HomePage(this), "");
    if (path === "experiments") return this.show((this.experiments ??= new ExperimentsPage(this)), path);
    try {
      const opened = await this.connection.call("open", { address });
      if (this.opening === ticket) this.showLab({ ...opened, ownLesson: history.state?.lesson }, autoplay);
    } catch (error) {
      const element = h("main.card.broken", {}, h("h2", {}, "This link cannot be opened"), h("p", { role: "alert" }, error.message),
        this.askForFiles(address), this.link(`/${path}`, "Open the model with its defaults", "lead"));
      if (this.opening === ticket) this.show({ element, close() {} }, path);
    }
  }

  // A link names an uploaded problem, but cannot hold it.
  askForFiles(address) {
    const query = new URLSearchParams(address.split("?")[1]);
    const names = new Set(["problem", "b.problem"].map((key) => query.get(key)).filter((name) => name?.includes(".")));
    return [...names].map((name) => h("p", {}, `This run needs the file ${name}. `, fileButton(`Upload ${name}`, UPLOADS.problem, this, async (file) => {
      const known = await this.connection.call("upload", { ...file, name });
      for (const key of ["problem", "b.problem"]) if (query.get(key) === name) query.set(key, known);
      await this.open(`${address.split("?")[0]}?${query}`);
    })));
  }

  // The browser's history keeps the text of a lesson file, through a reload too.
  showOwnLesson(opened) {
    history.pushState({ lesson: opened.ownLesson }, "", opened.state.address);
    this.showLab(opened, true);
  }

  showLab(opened, autoplay) {
    const page = new LabPage(this, opened);
    this.show(page, opened.lab.model);
    if (autoplay) page.player.play();
  }

  show(page, path) {
    this.page?.close();
    this.page = page;
    fill(this.body, page.element);
    this.body.scrollTop = 0;
    const pages = { "": "Lessons", ...this.site.models, experiments: "Experiments" };
    fill(this.nav, Object.entries(pages).map(([name, title]) => {
      const link = this.link(`/${name}`, title);
      if (name === path) link.setAttribute("aria-current", "page");
      return link;
    }));
  }

  setAddress(address) {
    if (!this.embedded) history.replaceState(history.state, "", address);
  }

  // Errors stay until dismissed; good news fades.
  tell(message, tone = "bad") {
    clearTimeout(this.toastTimer);
    this.toast.hidden = !message;
    this.toast.className = `toast ${tone}`;
    fill(this.toast, message && [h("span", { role: tone === "bad" ? "alert" : "status" }, message), button("Close", () => this.tell(null))]);
    if (tone === "good") this.toastTimer = setTimeout(() => this.tell(null), 2500);
  }

  showWaiting() {
    const seconds = this.connection.secondsWaiting;
    this.busy.hidden = seconds < 1.2 && !this.lost;
    this.busy.textContent =
      this.lost ? "The connection is lost. The page goes on when it is back."
      : seconds > 60 ? "The server does not answer. Reload the page: its address restores the run."
      : "Waiting for the server…";
  }

  toggleTheme() {
    this.root.dataset.theme = this.root.dataset.theme === "dark" ? "light" : "dark";
    localStorage.setItem("coordlab-theme", this.root.dataset.theme);
    for (const canvas of this.root.querySelectorAll("canvas")) canvas.dispatchEvent(new Event("retheme"));
  }

  onKey(event) {
    const typing = event.target.matches("input:not([type=range], [type=checkbox], [type=file]), select, textarea");
    const itsOwn = event.key === " " ? event.target.matches("button, a, summary, [type=checkbox], [type=file]") : event.key.startsWith("Arrow") && event.target.matches("input");
    if (typing || itsOwn || event.ctrlKey || event.metaKey || event.altKey) return;
    const key = event.key.length === 1 ? event.key.toLowerCase() : event.key;
    const action = key === "t" ? () => this.toggleTheme() : this.page?.onKey?.(key);
    if (!action) return;
    event.preventDefault();
    event.stopPropagation();
    action();
  }

  close() {
    this.page?.close();
    this.listeners.abort();
    clearInterval(this.watch);
    if (this.unwatch) this.unwatch();
  }
}

module.exports = {
  inject: ["viewCtx"],
  mounted() {
    this.connection = new Connection((text) => this.request(text), () => this.viewCtx.getView().model.widget_manager.kernel.reconnect().catch(() => {}));
    this.shell = new Shell(this.$el.appendChild(h("div")), this.connection, Boolean(this.embedded));
  },
  beforeDestroy() {
    this.shell.close();
  },
  methods: {
    jupyter_reply(text) {
      this.connection.receive(text);
    },
  },
};
