// Requests to this viewer's session on the server. A click may be answered before earlier steps.

// The connection dropped, so that no answer will come.
class Lost extends Error {}

class Connection {
  constructor(send, redial) {
    Object.assign(this, { send, redial });
    this.waiting = new Map();
    this.prefix = Math.random().toString(36).slice(2); // A notebook may show one widget twice.
    this.count = 0;
  }

  call(name, args = {}) {
    const id = `${this.prefix}${++this.count}`;
    return new Promise((resolve, reject) => {
      this.waiting.set(id, { resolve, reject, since: performance.now() });
      this.send(JSON.stringify({ id, name, args }));
    });
  }

  receive(text) {
    const { id, result, error } = JSON.parse(text);
    const request = this.waiting.get(id);
    this.waiting.delete(id);
    if (request) error === undefined ? request.resolve(result) : request.reject(new Error(error));
  }

  giveUp() {
    for (const request of this.waiting.values()) request.reject(new Lost());
    this.waiting.clear();
  }

  get secondsWaiting() {
    const [oldest] = this.waiting.values();
    return oldest ? (performance.now() - oldest.since) / 1000 : 0;
  }

  // Follows background work to its end. The server stops work that nobody asks after.
  async follow(status, onProgress, stillWanted) {
    while (status.state === "running" && stillWanted()) {
      onProgress(status);
      await new Promise((resolve) => setTimeout(resolve, 400));
      status = await this.call("poll").catch((error) => (error instanceof Lost ? status : Promise.reject(error)));
    }
    if (status.state === "failed") throw new Error(status.error);
    if (status.state === "cancelled" && stillWanted()) throw new Error("The server stopped this work, as it heard nothing from the page for three minutes.");
    return stillWanted() && status.state === "done" ? status.result : null;
  }
}
