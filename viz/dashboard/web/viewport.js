// Zoom, pan and drag on a canvas, by mouse or touch. A point is drawn at scale * point + shift.

const MOST_ZOOM = 12;
const STILL = 5; // A pointer that moves fewer pixels is clicking.

class Viewport {
  // `grab(x, y)` may return a function that moves the thing there. Otherwise a drag pans.
  constructor(surface, grab, onChange) {
    Object.assign(this, { surface, onChange, scale: 1, x: 0, y: 0 });
    const { canvas } = surface;
    const pointers = new Map();
    const spot = (event) => ({ x: event.offsetX, y: event.offsetY });
    canvas.addEventListener("wheel", (event) => {
      event.preventDefault();
      this.zoom(Math.exp(-clamp(event.deltaY, -100, 100) / 400), spot(event));
    }, { passive: false });
    canvas.addEventListener("pointerdown", (event) => {
      canvas.setPointerCapture(event.pointerId);
      pointers.set(event.pointerId, spot(event));
      this.dragged = false;
      this.move = pointers.size === 1 && grab(event.offsetX, event.offsetY);
    });
    canvas.addEventListener("pointermove", (event) => {
      const [before, now] = [pointers.get(event.pointerId), spot(event)];
      if (!before || (!this.dragged && Math.hypot(now.x - before.x, now.y - before.y) < STILL)) return;
      const [, other] = [...pointers].find(([id]) => id !== event.pointerId) ?? [];
      const away = (point) => Math.hypot(point.x - other.x, point.y - other.y) || 1;
      this.dragged = true;
      pointers.set(event.pointerId, now);
      if (other) this.zoom(away(now) / away(before), other);
      else if (this.move) this.move((now.x - this.x) / this.scale, (now.y - this.y) / this.scale);
      else this.set(this.scale, this.x + now.x - before.x, this.y + now.y - before.y);
    });
    for (const name of ["pointerup", "pointercancel"]) canvas.addEventListener(name, (event) => pointers.delete(event.pointerId));
  }

  zoom(factor, { x, y }) {
    const scale = clamp(this.scale * factor, 1, MOST_ZOOM);
    this.set(scale, x - ((x - this.x) * scale) / this.scale, y - ((y - this.y) * scale) / this.scale);
  }

  // The picture always covers the canvas. Until it is zoomed, a finger may scroll the page.
  set(scale, x, y) {
    const { width, height, canvas } = this.surface;
    Object.assign(this, { scale, x: clamp(x, width * (1 - scale), 0), y: clamp(y, height * (1 - scale), 0) });
    canvas.style.touchAction = scale > 1 ? "none" : "";
    this.onChange();
  }
}
