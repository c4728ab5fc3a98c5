// What only the browser's tab can do for the Python pages: links, history, the theme, and a lost connection.

const REDIAL = 3000; // Ms between tries to reconnect. By itself, Solara waits up to a minute, and in the end gives up.

// `visits` counts the pages opened, so that a page that the viewer has left can tell that it must not change the
// address. `entry` names the present entry of the history, and `pending` is its true address while the bar lags behind.
export const tab = { visits: 0, entry: null, pending: null };

const randomText = () => crypto.getRandomValues(new Uint32Array(4)).join("-");

// After Back or Forward it is too late to correct the entry that was left, so its true address is kept for the return.
function leaveEntry() {
  if (tab.pending) sessionStorage.setItem(`coordlab-left-${tab.entry}`, tab.pending);
  else if (tab.entry) sessionStorage.removeItem(`coordlab-left-${tab.entry}`);
}

function enterEntry() {
  const entry = history.state?.entry ?? randomText();
  Object.assign(tab, { entry, pending: null });
  history.replaceState({ ...history.state, entry }, "", sessionStorage.getItem(`coordlab-left-${entry}`));
}

// A secret that outlives a reload. By it, the server finds the files that this tab has uploaded.
function tabKey() {
  return (sessionStorage["coordlab-key"] ??= randomText());
}

// The texts of the controls that have a `store`, by that name. They outlive a reload.
export const keptForm = () => JSON.parse(sessionStorage.getItem("coordlab-form") ?? "{}");

// The pressed key in lower case, or "" if the key is meant for the browser or for the control that has the focus.
export function shortcut({ target, key, ctrlKey, metaKey, altKey }) {
  const typing = target.matches("input:not([type=range], [type=checkbox], [type=file]), select, textarea");
  const itsOwn =
    key === " "
      ? target.matches("button, a, summary, input:not([type=range])")
      : key.startsWith("Arrow") && target.matches("input, [role=tab]");
  return typing || itsOwn || ctrlKey || metaKey || altKey ? "" : key.toLowerCase();
}

export const Tab = {
  data: () => ({ lost: null }),
  template: /* HTML */ `
    <div>
      <button title="T" @click="setDark(!$vuetify.theme.dark)">Light / dark</button>
      <div v-if="lost" class="card lost" role="status">The connection is lost. The page goes on when it is back.</div>
    </div>
  `,
  mounted() {
    const saved = localStorage.getItem("coordlab-theme");
    this.$vuetify.theme.dark = saved ? saved === "dark" : matchMedia("(prefers-color-scheme: dark)").matches;
    document.documentElement.lang = "en";
    this.listeners = new AbortController();
    const options = { signal: this.listeners.signal };
    window.addEventListener("popstate", () => this.open(false), options);
    window.addEventListener("pagehide", leaveEntry, options);
    document.addEventListener("click", this.onClick, options);
    document.addEventListener(
      "keydown",
      (event) => shortcut(event) === "t" && this.setDark(!this.$vuetify.theme.dark),
      options,
    );
    // Solara's own root component knows how the connection stands.
    this.$watch(() => (window.app.needsRefresh ? "gone" : window.app.connectionStatus), this.connectionChanged);
    this.open(false);
  },
  beforeDestroy() {
    this.listeners.abort();
  },
  watch: {
    // A lesson from a file has no address of its own, so the history keeps its text.
    entry({ address, lesson }) {
      history.pushState({ lesson }, "", address);
      this.open(true);
    },
  },
  methods: {
    open(play) {
      leaveEntry();
      enterEntry();
      const { origin, pathname, search } = location;
      const [lesson, form] = [history.state?.lesson, keptForm()];
      this.visited({ number: ++tab.visits, origin, address: pathname + search, play, lesson, form, key: tabKey() });
    },
    onClick(event) {
      const link = event.target.closest("a[href^='/']");
      // After a mouse click, Space must mean play or pause, not that button again.
      if (event.detail && document.activeElement.matches("button, [role=tab]")) document.activeElement.blur();
      if (!link || event.ctrlKey || event.metaKey || event.shiftKey) return;
      event.preventDefault();
      history.pushState(null, "", link.href);
      this.open("play" in link.dataset);
    },
    setDark(dark) {
      this.$vuetify.theme.dark = dark;
      localStorage.setItem("coordlab-theme", dark ? "dark" : "light");
    },
    // After a restart of the server, the address brings back the run and its step.
    connectionChanged(status) {
      if (status === "gone") location.reload();
      if (status !== "connected") {
        const { kernel } = this.viewCtx.getView().model.widget_manager;
        this.lost ??= setInterval(() => kernel.reconnect().catch(() => {}), REDIAL);
      } else if (this.lost) {
        this.lost = clearInterval(this.lost);
        document.dispatchEvent(new Event("coordlab-back"));
        this.reconnected();
      }
    },
  },
};
