// Play, pause, step and rewind. The browser pulls frames; the server runs only when asked.

const MOST_FRAMES_A_SECOND = 20;
const SHORTEST_BATCH = 400; // In ms of play. A busy server is asked less often, for more.
const LONGEST_BATCH = 1500;
const KEPT_FRAMES = 300;

// `view` has showFrame(frame, glide), playerChanged() and showInspection(inspection).
class Player {
  constructor(shell, view, opened) {
    Object.assign(this, { shell, view, lastStep: opened.lab.lastStep, speed: opened.lab.speed });
    this.rows = opened.frame.sides.map(() => ({}));
    this.sent = this.rows.map(() => ({}));
    this.queue = [];
    this.kept = new Map(); // For scrubbing: thinned as the run grows, so memory stays bounded.
    this.spacing = 1;
    this.playing = false;
    this.target = null;
    this.pauseAt = null;
    this.work = Promise.resolve();
    this.step = this.serverStep = this.latency = this.shortBatches = this.slowInterval = 0;
  }

  get ended() {
    return this.step >= this.lastStep;
  }

  // Takes in a frame from the server: its chart rows, and its edges and layout if they changed.
  absorb(frame) {
    frame.sides.forEach((side, k) => {
      for (const part of ["edges", "layout"]) side[part] = this.sent[k][part] = side[part] || this.sent[k][part];
      for (const [name, values] of Object.entries(side.rows)) {
        const column = (this.rows[k][name] ||= []);
        values.forEach((value, offset) => (column[side.first + offset] = value));
      }
      delete side.rows;
    });
    this.serverStep = frame.step;
    const slot = Math.floor(frame.step / this.spacing);
    this.kept.set(slot, frame);
    if (this.kept.size > KEPT_FRAMES) {
      this.spacing *= 2;
      this.kept = new Map([...this.kept.values()].map((each) => [Math.floor(each.step / this.spacing), each]));
    }
    return frame;
  }

  present(frame, glide) {
    if (this.closed) return;
    this.step = frame.step;
    if (this.ended || (this.playing && this.step === this.pauseAt)) this.playing = false;
    this.view.showFrame(frame, glide);
    if (frame.inspection !== undefined) this.view.showInspection(frame.inspection, frame.target);
    delete frame.inspection;
    this.view.playerChanged();
  }

  // Requests go one after another, so that frames arrive in order.
  later(task) {
    this.work = this.work.then(() => !this.closed && task()).catch((error) => {
      this.playing = false;
      this.goal = null;
      if (!this.closed) this.view.playerFailed(error);
    });
    return this.work;
  }

  flush() {
    const frames = this.queue.splice(0);
    frames.forEach((frame, k) => this.present(frame, k === frames.length - 1 ? 150 : 1));
  }

  // Takes back the steps that wait for their turn at a busy server. Their answer is then null.
  withdraw() {
    if (this.shell.connection.waiting.size) this.shell.connection.call("pause");
  }

  async fetch(request, amount) {
    const until = this.pauseAt > this.serverStep ? this.pauseAt : this.lastStep;
    const [target, began] = [this.target, performance.now()];
    const wanted = Math.min(until, this.serverStep + (amount ? amount.count * amount.stride : 1));
    const reply = await this.shell.connection.call(request, { ...amount, until, target });
    if (!reply) return;
    const { frames, inspection } = reply;
    const took = performance.now() - began;
    this.latency = (this.latency + took) / 2;
    Object.assign(frames[frames.length - 1], { inspection, target });
    this.queue.push(...frames.map((frame) => this.absorb(frame)));
    // One short batch is made up for. After several, frames are spread out, so that play stays even.
    this.shortBatches = this.serverStep < wanted ? this.shortBatches + 1 : 0;
    this.slowInterval = this.shortBatches >= 3 ? took / this.queue.length : 0;
  }

  play() {
    if (this.playing) return;
    if (this.ended) this.seek(0);
    this.later(() => {
      if (this.playing || this.pauseAsked) return;
      this.playing = true;
      this.due = performance.now();
      this.view.playerChanged();
      cancelAnimationFrame(this.animation);
      this.tick();
    });
    this.pauseAsked = false;
  }

  tick() {
    if (!this.playing || this.closed) return;
    const stride = Math.ceil(this.speed / MOST_FRAMES_A_SECOND);
    const interval = (1000 * stride) / this.speed;
    const span = clamp(10 * this.latency, SHORTEST_BATCH, LONGEST_BATCH);
    const batch = Math.ceil(span / interval);
    const now = performance.now();
    const lasts = Math.max(interval, this.slowInterval);
    this.due = Math.max(this.due, now - (this.slowInterval ? lasts : LONGEST_BATCH));
    while (this.playing && this.queue.length && now >= this.due) {
      this.due += lasts;
      this.present(this.queue.shift(), Math.min(lasts, 900));
    }
    const held = this.serverStep >= this.lastStep || (this.serverStep === this.pauseAt && this.queue.length);
    const ahead = this.queue.length * interval + Math.max(0, this.due - now);
    if (this.playing && !this.fetching && !held && ahead <= span) {
      this.fetching = true;
      this.later(() => this.playing && this.fetch("advance", { count: batch, stride })).finally(() => (this.fetching = false));
    }
    this.animation = requestAnimationFrame(() => this.tick());
  }

  // The server may be a few steps ahead. Pausing catches up, so that a click sees what is shown.
  pause() {
    this.playing = false;
    this.pauseAsked = true;
    this.goal = null;
    this.flush();
    this.view.playerChanged();
    this.withdraw();
    return this.later(() => this.flush());
  }

  stepOnce() {
    this.pause();
    return this.later(async () => {
      if (this.serverStep >= this.lastStep) return;
      await this.fetch("step");
      this.present(this.queue.pop(), 450);
    });
  }

  stepBack() {
    return this.seek((this.goal ? this.goal.step : this.step) - 1);
  }

  // While the handle is dragged: the nearest kept frame, with no request.
  preview(step) {
    if (this.playing) this.pause();
    for (let slot = Math.floor(step / this.spacing); slot >= 0; slot--) {
      if (this.kept.has(slot)) return this.view.showFrame(this.kept.get(slot), 0);
    }
  }

  seek(step) {
    this.pause();
    const goal = (this.goal = { step: clamp(step, 0, this.lastStep) });
    this.view.playerChanged();
    return this.later(async () => {
      while (this.goal === goal && !this.closed) {
        const frame = await this.shell.connection.call("seek", { step: goal.step });
        if (!frame) continue;
        if (frame.step === goal.step && this.goal === goal) this.goal = null;
        this.present(this.absorb(frame), 0);
      }
      await this.inspectNow();
    });
  }

  inspect(target) {
    this.target = target;
    return this.inspectNow().catch(this.shell.fail); // It changes nothing, so it needs no place in line.
  }

  async inspectNow() {
    const target = this.target;
    if (target) this.view.showInspection(await this.shell.connection.call("inspect", { target }), target);
  }

  // Resolves to the server's reply, or to null after telling why it was refused.
  intervene(action, side) {
    this.withdraw();
    return this.later(async () => {
      this.flush();
      const reply = await this.shell.connection.call("intervene", { action, side }).catch(this.shell.fail);
      if (!reply) return null;
      for (const [slot, frame] of this.kept) if (frame.step >= reply.frame.step) this.kept.delete(slot);
      this.present(this.absorb(reply.frame), 400);
      await this.inspectNow();
      return reply;
    });
  }

  close() {
    this.closed = true;
  }
}
