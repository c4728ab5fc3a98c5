// The blocks of an inspection: facts, heat maps, bars and lines.

const PANELS = {
  facts: ({ rows }) => h("dl", {}, rows.map(([name, value]) => [h("dt", {}, name), h("dd", {}, value)])),

  heatmap({ rows, columns, values, mark }) {
    const known = values.flat().filter((value) => value !== null);
    if (!known.length) return h("p.hint", {}, "Nothing seen yet.");
    const [low, high] = [Math.min(...known), Math.max(...known)];
    const cell = (value, row, column) => {
      if (value === null) return h("td.unseen", { title: "Not seen yet" }, "·");
      const share = high > low ? (value - low) / (high - low) : 0.5;
      const element = h("td", {}, formatted(value));
      element.style.background = `hsl(205 80% ${96 - 68 * share}%)`;
      element.style.color = share > 0.8 ? "#fff" : "#111";
      element.classList.toggle("chosen", Boolean(mark) && mark[0] === row && mark[1] === column);
      return element;
    };
    const head = h("tr", {}, h("th"), columns.map((name) => h("th", { scope: "col" }, name)));
    const body = values.map((line, row) => h("tr", {}, h("th", { scope: "row" }, rows[row]), line.map((value, column) => cell(value, row, column))));
    return h("div.scroll", {}, h("table.heat", {}, head, body));
  },

  bars({ labels, values }) {
    if (!labels.length) return h("p.hint", {}, "Nothing yet.");
    const low = Math.min(0, ...values);
    const span = Math.max(0, ...values) - low || 1;
    const row = (value, k) => {
      const bar = h("i");
      bar.style.marginLeft = `${(100 * (Math.min(value, 0) - low)) / span}%`;
      bar.style.width = `${(100 * Math.abs(value)) / span}%`;
      return [h("span", {}, labels[k]), h("span.track", {}, bar), h("span", {}, formatted(value))];
    };
    return h("div.bars", {}, values.map(row));
  },

  lines({ title, x, labels, values }) {
    const chart = new Chart(title, x);
    chart.show(values.map((line, k) => ({ label: labels[k], values: line, colour: k, dash: k })), values[0].length - 1);
    return chart.element;
  },
};

function panel(data) {
  return h("section", {}, data.title && data.kind !== "lines" && h("h4", {}, data.title), PANELS[data.kind](data));
}
