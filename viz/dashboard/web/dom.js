// Small helpers for building the page. Text only ever becomes text nodes, never markup.

function h(tag, attributes, ...children) {
  const [name, ...classes] = tag.split(".");
  const element = document.createElement(name);
  element.classList.add(...classes);
  for (const [key, value] of Object.entries(attributes || {})) {
    if (key.startsWith("on")) element.addEventListener(key.slice(2), value);
    else if (key === "value" || key === "checked") element[key] = value;
    else if (value !== null && value !== undefined && value !== false) element.setAttribute(key, value);
  }
  return fill(element, ...children);
}

function fill(element, ...children) {
  element.replaceChildren(...children.flat(3).filter((child) => child || child === 0));
  return element;
}

// Like fill, but children that stay are not touched, so they keep the focus and what is being typed.
function keep(element, ...children) {
  const wanted = children.flat(3).filter(Boolean);
  for (const child of [...element.children]) if (!wanted.includes(child)) child.remove();
  wanted.forEach((child, k) => element.children[k] !== child && element.insertBefore(child, element.children[k] ?? null));
  return element;
}

// The end of a long name often tells it from the others.
function shortened(text, most) {
  return text.length > most ? `${text.slice(0, most - 4)}…${text.slice(-3)}` : text;
}

function button(text, onclick, attributes = {}) {
  return h("button", { type: "button", onclick, ...attributes }, text);
}

// Made once: toLocaleString would make one for every number.
const WHOLE = new Intl.NumberFormat("en", { maximumFractionDigits: 0 });
const THREE_DIGITS = new Intl.NumberFormat("en", { maximumSignificantDigits: 3 });

function formatted(value) {
  if (value === null || value === undefined) return "";
  const size = Math.abs(value);
  if (size >= 1e7 || (size > 0 && size < 1e-3)) return value.toExponential(1);
  return (size >= 100 ? WHOLE : THREE_DIGITS).format(value);
}

function clamp(value, low, high) {
  return Math.min(high, Math.max(low, value));
}

function saveFile(name, content) {
  const link = h("a", { href: URL.createObjectURL(new Blob([content])), download: name });
  link.click();
  setTimeout(() => URL.revokeObjectURL(link.href), 10000);
}

// A button that picks a file and hands over its name and base64 content.
function fileButton(text, accept, shell, onFile) {
  const input = h("input", { type: "file", accept, "aria-label": text });
  input.addEventListener("change", () => {
    const file = input.files[0];
    if (!file) return;
    const limit = shell.site.uploadBytes;
    if (file.size > limit) return shell.tell(`${file.name} is larger than the limit of ${limit.toLocaleString("en")} bytes.`);
    const reader = new FileReader();
    reader.onload = () => {
      input.value = "";
      onFile({ name: file.name, content: reader.result.split(",")[1] || "" }).catch(shell.fail);
    };
    reader.readAsDataURL(file);
  });
  return h("label.file", {}, text, input);
}

// A canvas that keeps its pixels in step with its box, and its colours with the theme.
class Surface {
  constructor(label, redraw) {
    this.canvas = h("canvas", { role: "img", "aria-label": label });
    this.element = h("div.surface", {}, this.canvas);
    this.context = this.canvas.getContext("2d");
    this.width = this.height = 0;
    this.canvas.addEventListener("retheme", () => this.measure(redraw));
    const observer = new ResizeObserver(() => (this.element.isConnected ? this.measure(redraw) : observer.disconnect()));
    observer.observe(this.element);
  }

  measure(redraw) {
    this.ratio = Math.min(2, window.devicePixelRatio || 1);
    this.width = this.element.clientWidth;
    this.height = this.element.clientHeight;
    this.canvas.width = this.width * this.ratio;
    this.canvas.height = this.height * this.ratio;
    const style = getComputedStyle(this.element);
    const read = (name) => style.getPropertyValue(`--${name}`).trim();
    const names = ["ink", "muted", "line", "card", "band", "peer", "follows", "evidence", "token", "good", "bad", "load", "focus"];
    this.colours = Object.fromEntries(names.map((name) => [name, read(name)]));
    this.colours.series = [0, 1, 2, 3].map((k) => read(`series${k}`));
    this.font = (size, weight = 400) => `${weight} ${size}px ${style.fontFamily}`;
    if (this.width && this.height) redraw();
  }

  clear(context = this.context) {
    context.setTransform(this.ratio, 0, 0, this.ratio, 0, 0);
    context.clearRect(0, 0, this.width, this.height);
    return context;
  }
}
