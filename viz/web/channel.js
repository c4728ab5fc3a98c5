// A widget's player, and its requests to the viewer's session on the server.
import { Player } from "coordlab/player";

export const Playing = {
  data: () => ({ player: null, frame: null, glide: 0, failed: false }),
  created() {
    this.waiting = new Map();
    this.player = new Player(this.call, this.show, this.fail);
    Object.assign(this.player, { speed: this.run.speed, pauseAt: this.run.pauseAt });
    this.player.load(this.run, 0);
    if (this.run.playing) this.player.play();
  },
  beforeDestroy() {
    Object.assign(this.player, { playing: false, goal: null });
  },
  methods: {
    call(name, args) {
      const id = Math.random(); // A notebook may show one widget twice.
      this.request(JSON.stringify({ id, run: this.run.number, name, args }));
      return new Promise((resolve, reject) => this.waiting.set(id, { resolve, reject }));
    },
    jupyter_reply(text) {
      const { id, result, error } = JSON.parse(text);
      if (error) this.waiting.get(id)?.reject(error);
      else this.waiting.get(id)?.resolve(result);
      this.waiting.delete(id);
    },
    show(frame, glide) {
      Object.assign(this, { frame, glide });
    },
    fail(message) {
      this.failed = true;
      this.tell(message);
    },
  },
};
