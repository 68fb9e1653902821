// The graph of frame times. Wherever frames share a pixel, the line is the slowest of them.

class Graph {
  static MARGIN = { left: 54, right: 10, top: 12, bottom: 30 };
  static HEIGHT = 230;
  static FEWEST_POINTS = 8;

  /** `kept` has the numbers of the frames with a timeline, and `pick` shows one. */
  constructor(card, points, kept, pick) {
    Object.assign(this, { card, points, kept, pick, plot: $(".plot", card), tip: $(".tip", card) });
    this.whole = [points.first - 0.5, points.last + 0.5];
    this.view = this.whole;
    this.series = points.series.map((series) => this.addSeries(series));

    // One long stall would press all other frames flat.
    const highs = points.series[0].high.filter(Boolean).sort((a, b) => a - b);
    this.log = $(".log-scale", card);
    this.log.checked = highs.at(-1) > 20 * highs[highs.length >> 1];
    this.log.onchange = () => this.draw();

    onZoom(card, this.plot, (factor, clientX) => this.zoom(factor, clientX));
    this.listenToPointer();
    new ResizeObserver(() => this.draw()).observe(this.plot);
  }

  addSeries({ name, kind, low, high }) {
    const box = html("input", { type: "checkbox", checked: "" });
    box.onchange = () => this.draw();
    $(".legend", this.card).append(html("label", { class: kind }, box, nameText(name)));
    return { name, kind, low: low ?? high, high, box };
  }

  get shown() {
    return this.series.filter((series) => series.box.checked);
  }

  get width() {
    return Math.max(this.plot.clientWidth - Graph.MARGIN.left - Graph.MARGIN.right, 1);
  }

  x(number) {
    const [from, to] = this.view;
    return Graph.MARGIN.left + ((number - from) / (to - from)) * this.width;
  }

  numberAt(clientX) {
    const [from, to] = this.view;
    const offset = clientX - this.plot.getBoundingClientRect().left - Graph.MARGIN.left;
    return from + clamp(offset / this.width, 0, 1) * (to - from);
  }

  setView(from, length) {
    const [first, last] = this.whole;
    const shortest = Graph.FEWEST_POINTS * this.points.frames_per_point;
    length = Math.min(Math.max(length, shortest), last - first);
    from = clamp(from, first, last - length);
    this.view = [from, from + length];
    this.draw();
  }

  /** Zooms around the pointer, or else the picked frame. A factor of 0 shows all. */
  zoom(factor, clientX) {
    if (!factor) return this.setView(0, Infinity);
    const [from, to] = this.view;
    const center = clientX == null ? clamp(this.picked, from, to) : this.numberAt(clientX);
    this.setView(center - (center - from) / factor, (to - from) / factor);
  }

  pan(direction) {
    const [from, to] = this.view;
    this.setView(from + (direction * (to - from)) / 4, to - from);
  }

  mark(number) {
    const [from, to] = this.view;
    this.picked = number;
    const inView = from <= number && number <= to;
    this.setView(inView ? from : number - (to - from) / 2, to - from);
  }

  /** The indices of the points in view, in groups that share a pixel. */
  columns() {
    const { slowest } = this.points;
    const columns = [];
    for (let index = bisect(slowest, this.view[0]); slowest[index] <= this.view[1]; index++) {
      const x = Math.round(this.x(slowest[index]));
      if (columns.at(-1)?.x !== x) columns.push({ x, indices: [] });
      columns.at(-1).indices.push(index);
    }
    return columns;
  }

  draw() {
    const { left, top, bottom } = Graph.MARGIN;
    const [right, floor] = [left + this.width, Graph.HEIGHT - bottom];
    const columns = this.columns();
    const lines = this.shown.map((series) => ({ series, steps: Graph.steps(series, columns) }));
    const scale = this.scale(lines.flatMap((line) => line.steps).filter(Boolean));
    const y = (value) => (floor - scale.height(value) * (floor - top)).toFixed(1);

    const grid = scale.ticks.flatMap((value) => [
      svg("path", { class: "grid", d: `M${left},${y(value)}H${right}` }),
      svg("text", { class: "time-tick", x: left - 7, y: y(value) }, tickTime(value)),
    ]);
    const numbers = ticks(...this.view, this.width / 110).map((number) => {
      const x = clamp(this.x(number), 0, right - 3 * count(number).length);
      return svg("text", { class: "frame-tick", x, y: floor + 23 }, count(Math.abs(number)));
    });
    const inView = (number) => this.view[0] <= number && number <= this.view[1];
    const marks = (numbers, from, to) => {
      const places = new Set(numbers.filter(inView).map((number) => Math.round(this.x(number))));
      return [...places].map((x) => `M${x},${from}V${to}`).join("");
    };
    const kept = this.kept.length < this.points.frames ? this.kept : [];
    this.band = svg("rect", { class: "band", y: top, height: floor - top });
    $("svg", this.plot).replaceWith(
      svg(
        "svg",
        { height: Graph.HEIGHT, "aria-hidden": true },
        grid,
        numbers,
        svg("path", { class: "kept", d: marks(kept, floor + 3, floor + 8) }),
        svg("path", { class: "picked", d: marks([this.picked], top - 6, floor + 8) }),
        lines.map(({ series, steps }) => Graph.line(series, steps, y)),
        this.band,
      ),
    );
    const first = Math.ceil(this.view[0]);
    $(".range", this.card).textContent =
      `${Noun}s ${count(Math.abs(first))} to ${count(Math.floor(this.view[1]))}`;
  }

  /** For each column its lowest and highest time, or `null` if it has none. */
  static steps(series, columns) {
    return columns.map(({ x, indices }) => {
      const timed = indices.filter((index) => series.high[index] != null);
      if (!timed.length) return null;
      const low = Math.min(...timed.map((index) => series.low[index]));
      return { x, low, high: Math.max(...timed.map((index) => series.high[index])) };
    });
  }

  /** A missing time leaves a gap. */
  static line(series, steps, y) {
    const runs = [[]];
    for (const step of steps) {
      if (step) runs.at(-1).push(step);
      else runs.push([]);
    }
    let [line, spread] = ["", ""];
    for (const run of runs.filter((run) => run.length)) {
      const highs = `M${run.map((step) => `${step.x},${y(step.high)}`).join("L")}`;
      line += `${highs}h0`;
      spread += `${highs}L${run.reverse().map((step) => `${step.x},${y(step.low)}`).join("L")}Z`;
    }
    return svg(
      "g",
      { class: series.kind },
      svg("path", { class: "spread", d: spread }),
      svg("path", { class: "line", d: line }),
    );
  }

  /** Gives each time in `steps` a height from 0 to 1. */
  scale(steps) {
    const highest = 1.04 * Math.max(1, ...steps.map((step) => step.high));
    if (!this.log.checked) {
      return { height: (value) => value / highest, ticks: ticks(0, highest, 5) };
    }
    const least = Math.min(highest / 10, ...steps.map((step) => step.low));
    const lowest = 10 ** Math.floor(Math.log10(Math.max(least, highest / 1e5, 0.1)));
    const decades = Math.log10(highest / lowest);
    const factors = decades < 2.5 ? [1, 2, 5] : [1];
    const powers = Array.from({ length: Math.ceil(decades) }, (_, power) => lowest * 10 ** power);
    return {
      height: (value) => Math.max(Math.log10(value / lowest), 0) / decades,
      ticks: powers
        .flatMap((power) => factors.map((factor) => factor * power))
        .filter((value) => value <= highest),
    };
  }

  /** The point under the pointer. Where points are dense, the highest within a few pixels. */
  pointAt(clientX) {
    const { slowest } = this.points;
    const [from, center, to] = [-4, 0, 4].map((offset) => this.numberAt(clientX + offset));
    const after = Math.min(bisect(slowest, center), slowest.length - 1);
    let best = center - slowest[after - 1] < slowest[after] - center ? after - 1 : after;
    const { high } = this.shown[0] ?? this.series[0];
    for (let index = bisect(slowest, from); slowest[index] <= to; index++) {
      if (high[index] > high[best]) best = index;
    }
    return best;
  }

  showTip(clientX) {
    const { slowest, frames_per_point: size, first, last } = this.points;
    const index = this.pointAt(clientX);
    const start = slowest[index] - (slowest[index] % size);
    const [from, to] = [start, start + size - 1].map((number) => count(clamp(number, first, last)));
    const title = size > 1 ? `Slowest of ${noun}s ${from} to ${to}` : `${Noun} ${from}`;
    const row = ({ name, kind, high }) =>
      html("div", { class: kind }, nameText(name), html("b", {}, time(high[index])));
    this.tip.replaceChildren(html("strong", {}, title), ...this.shown.map(row));
    this.tip.hidden = false;
    const x = this.x(slowest[index]);
    const fits = x + 14 + this.tip.offsetWidth < this.plot.clientWidth;
    this.tip.style.left = `${Math.max(fits ? x + 14 : x - 14 - this.tip.offsetWidth, 0)}px`;
    this.showBand(x - 1, x + 1);
  }

  showBand(from, to) {
    filled(this.band, { x: Math.min(from, to), width: Math.abs(to - from) }, []);
  }

  /** A click picks a frame, and a drag zooms. */
  listenToPointer() {
    let pressedAt = null;
    const dragged = (event) => pressedAt != null && Math.abs(event.clientX - pressedAt) > 5;
    const ends = (event) => [pressedAt, event.clientX].map((x) => this.numberAt(x));
    const rest = () => {
      [pressedAt, this.tip.hidden] = [null, true];
      this.showBand(0, 0);
    };
    this.plot.onpointerdown = (event) => {
      if (event.button !== 0) return;
      pressedAt = event.clientX;
      this.plot.setPointerCapture(event.pointerId);
    };
    this.plot.onpointermove = (event) => {
      if (!dragged(event)) return this.showTip(event.clientX);
      this.tip.hidden = true;
      this.showBand(...ends(event).map((number) => this.x(number)));
    };
    this.plot.onpointerup = (event) => {
      if (dragged(event)) {
        const [from, to] = ends(event);
        this.setView(Math.min(from, to), Math.abs(to - from));
      } else if (pressedAt != null) {
        this.pick(this.points.slowest[this.pointAt(event.clientX)]);
      }
      rest();
    };
    this.plot.onpointerleave = this.plot.onpointercancel = rest;
  }
}
