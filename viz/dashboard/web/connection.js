// Requests to this viewer's session on the server. A click may be answered before earlier steps.

class Connection {
  constructor(send) {
    this.send = send;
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

  get secondsWaiting() {
    const [oldest] = this.waiting.values();
    return oldest ? (performance.now() - oldest.since) / 1000 : 0;
  }

  // Follows background work to its end. The server stops work that nobody asks after.
  async follow(status, onProgress, stillWanted) {
    while (status.state === "running" && stillWanted()) {
      onProgress(status);
      await new Promise((resolve) => setTimeout(resolve, 400));
      status = await this.call("poll");
    }
    if (status.state === "failed") throw new Error(status.error);
    return stillWanted() && status.state === "done" ? status.result : null;
  }
}
