// Resources in the picture: who holds which, which one a token needs, and a token's path to a holder.
import { ACTIONS, DIMMED, RING } from "coordlab/palette";

const TURN = 2 * Math.PI;
const coloursOf = (resource) => ACTIONS[resource % ACTIONS.length];

function write(ctx, text, x, y, size, colour) {
  Object.assign(ctx, { font: `700 ${size}px Inter, system-ui, sans-serif`, fillStyle: colour });
  Object.assign(ctx, { textAlign: "center", textBaseline: "middle" }).fillText(text, x, y + 0.5, 1.15 * size);
}

// The resource of the selected token, or else the one chosen in the legend. It is -1 if there is none.
export function litResource({ selected, needed, tokens, resources, resource, mode }) {
  if (mode === "matrix") return -1;
  if (selected?.kind === "token") return needed ?? tokens.get(selected.numbers[0])?.resource ?? -1;
  return selected ? -1 : resources.findIndex(([name]) => name === resource);
}

// A ring inside the agent's rim, with one part for each resource.
export function paintHoldings(ctx, { resources, lit }, held, { x, y, radius }) {
  const [width, part, alpha] = [RING * radius, TURN / held.length, ctx.globalAlpha];
  const middle = radius - width / 2;
  held.forEach((resource, k) => {
    const [[paint, lettering], angle] = [coloursOf(resource), part * k - TURN / 4];
    const faded = lit >= 0 && resource !== lit;
    Object.assign(ctx, {
      strokeStyle: paint,
      lineWidth: width,
      globalAlpha: faded ? Math.min(alpha, 2 * DIMMED) : alpha,
    });
    ctx.beginPath();
    ctx.arc(x, y, middle, angle - part / 2, angle + part / 2);
    ctx.stroke();
    if (width < 4.5 || part * middle < 7 || faded) return;
    const [u, v] = [x + middle * Math.cos(angle), y + middle * Math.sin(angle)];
    write(ctx, resources[resource][1], u, v, Math.min(13, Math.max(7.5, width + 1.5)), lettering);
  });
  ctx.globalAlpha = alpha;
}

// A disc while the token travels, and a square while it is worked on.
export function paintToken(ctx, { resources, colours }, { x, y, resource, working }, size) {
  const [paint, lettering] = coloursOf(resource);
  Object.assign(ctx, { fillStyle: paint, strokeStyle: colours.ink, lineWidth: working ? 0.7 : 1.4 });
  if (size < 2.5) return ctx.fillRect(x - size * 0.6, y - size * 0.6, size * 1.2, size * 1.2);
  ctx.beginPath();
  if (working) ctx.rect(x - size * 0.75, y - size * 0.75, size * 1.5, size * 1.5);
  else ctx.arc(x, y, size, 0, TURN);
  ctx.fill();
  ctx.stroke();
  if (size >= 5.5 && resources[resource])
    write(ctx, resources[resource][1], x, y, size * (working ? 1.3 : 1.5), lettering);
}

// Words at the two ends of the selected token's path, beyond the tokens of this `size` on the agent's rim. Returns
// the centre and half the width of each.
export function paintPathEnds(ctx, { path, places, selected, tokens, colours, height }, size) {
  if (selected?.kind !== "token" || !path.length) return [];
  const last = tokens.get(selected.numbers[0])?.state === "travelling" ? "now" : "end";
  const ends =
    path[0] === path.at(-1)
      ? [[path[0], `start, ${last}`]]
      : [
          [path[0], "start"],
          [path.at(-1), last],
        ];
  Object.assign(ctx, { font: "700 12px Inter, system-ui, sans-serif", textAlign: "center", globalAlpha: 1 });
  const present = ends.filter(([number]) => places.has(number));
  return present.map(([number, text]) => {
    const [{ x, y, radius }, half] = [places.get(number), ctx.measureText(text).width / 2 + 5];
    // Names stand towards the rim of the picture, so these stand towards its middle.
    const down = y + (y < height / 2 - 1 ? 1 : -1) * (radius + 1.7 * size + 10);
    ctx.beginPath();
    ctx.roundRect(x - half, down - 8, 2 * half, 16, 8);
    Object.assign(ctx, { fillStyle: colours.ink }).fill();
    Object.assign(ctx, { fillStyle: colours.card }).fillText(text, x, down + 0.5);
    return [x, down, half];
  });
}

// The legend of resources. `lists` has each side's names and initials, and `v-model` is the name of the chosen one.
export const ResourceKey = {
  props: ["lists", "value"],
  template: /* HTML */ `
    <div v-if="entries.length" class="resources" role="group" aria-label="Resources">
      <span>Who holds</span>
      <button
        v-for="{ name, text, style } in entries"
        :aria-label="'Resource ' + name"
        :aria-pressed="String(name === value)"
        @click="$emit('input', name === value ? '' : name)"
      >
        <b :style="style">{{ text }}</b>
        <template v-if="name !== text">{{ name }}</template>
      </button>
    </div>
  `,
  computed: {
    entries() {
      const entry = ([name, text], k) => ({
        name,
        text,
        style: { background: coloursOf(k)[0], color: coloursOf(k)[1] },
      });
      return [...new Map(this.lists.flatMap((list) => list.map(entry)).map((x) => [JSON.stringify(x), x])).values()];
    },
  },
};
