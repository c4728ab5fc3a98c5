// For components that draw on a canvas: the colours of Vuetify's present theme, and the box's size.
import { DARK, LIGHT } from "coordlab/palette";

export const Themed = {
  computed: {
    colours() {
      return this.$vuetify?.theme.dark ? DARK : LIGHT;
    },
  },
  mounted() {
    this.observer = new ResizeObserver(() => this.resize());
    this.observer.observe(this.$refs.box);
  },
  beforeDestroy() {
    this.observer.disconnect();
  },
};

// The formatters are made once, because toLocaleString would make a new formatter for every number.
export const whole = new Intl.NumberFormat("en", { maximumFractionDigits: 0 }).format;
const threeDigits = new Intl.NumberFormat("en", { maximumSignificantDigits: 3 }).format;

export function formatted(value) {
  if (typeof value !== "number") return "";
  const size = Math.abs(value);
  return size >= 1e7 || (size > 0 && size < 1e-3) ? value.toExponential(1) : (size >= 100 ? whole : threeDigits)(value);
}
