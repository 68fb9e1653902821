// Draws the graph of frame times. Wherever frames share a pixel, the line is the slowest of them.

import { svg } from "./dom.js";
import { baselineName } from "./ranges.js";
import { data, kept } from "./run.js";
import { bisect, clamp, ticks } from "./scales.js";
import { count, tickTime } from "./units.js";

/** @import { Points, Series } from "./types.js" */
/** @typedef {{ x: number, low: number, high: number }} Step */

const MARGIN = { left: 54, right: 10, top: 18, bottom: 30 };
const PLOT_HEIGHT = 210;
const FLOOR = PLOT_HEIGHT - MARGIN.bottom;

export class Plot {
  /**
   * @param {Points} points
   * @param {Series[]} shown
   * @param {{ view: number[], width: number, isLog: boolean }} how `view` has the frames at its two edges.
   */
  constructor(points, shown, { view, width, isLog }) {
    this.points = points;
    this.view = view;
    this.width = Math.max(width - MARGIN.left - MARGIN.right, 1);
    const columns = this.columns();
    this.lines = shown.map((series) => ({ series, steps: columns.map((column) => Plot.step(series, column)) }));
    this.scale = Plot.scale(
      this.lines.flatMap((line) => line.steps).filter((step) => step != null),
      isLog,
    );
  }

  /** @param {number} frame */
  x(frame) {
    const [from, to] = this.view;
    return MARGIN.left + ((frame - from) / (to - from)) * this.width;
  }

  /** @param {number} nanos */
  y(nanos) {
    return Math.round(10 * (FLOOR - this.scale.height(nanos) * (FLOOR - MARGIN.top))) / 10;
  }

  /** @param {number} x */
  frameAt(x) {
    const [from, to] = this.view;
    return from + clamp((x - MARGIN.left) / this.width, 0, 1) * (to - from);
  }

  /** @param {number} frame */
  shows(frame) {
    return this.view[0] <= frame && frame <= this.view[1];
  }

  /** The indices of the points in view, in groups that share a pixel. */
  columns() {
    const { slowest } = this.points;
    /** @type {{ x: number, indices: number[] }[]} */
    const columns = [];
    for (let index = bisect(slowest, this.view[0]); slowest[index] <= this.view[1]; index++) {
      const x = Math.round(this.x(slowest[index]));
      if (columns.at(-1)?.x !== x) columns.push({ x, indices: [] });
      columns.at(-1)?.indices.push(index);
    }
    return columns;
  }

  /**
   * A column's lowest and highest time, if it has any.
   * @param {Series} series
   * @param {{ x: number, indices: number[] }} column
   */
  static step({ low, high }, { x, indices }) {
    const [lows, highs] = [low ?? high, high].map((times) => indices.flatMap((index) => times[index] ?? []));
    return highs.length ? { x, low: Math.min(...lows), high: Math.max(...highs) } : null;
  }

  /**
   * Gives each time in `steps` a height from 0 to 1.
   * @param {Step[]} steps
   * @param {boolean} isLog
   * @returns {{ height: (nanos: number) => number, ticks: number[] }}
   */
  static scale(steps, isLog) {
    const top = 1.04 * Math.max(1, ...steps.map((step) => step.high));
    if (!isLog) return { height: (nanos) => nanos / top, ticks: ticks(0, top, 6) };
    const least = Math.min(top / 10, ...steps.map((step) => step.low));
    const bottom = 10 ** Math.floor(Math.log10(Math.max(least, top / 1e5, 1)));
    const decades = Math.log10(top / bottom);
    const factors = decades < 2.5 ? [1, 2, 5] : [1];
    const powers = Array.from({ length: Math.ceil(decades) }, (_, power) => bottom * 10 ** power);
    return {
      height: (nanos) => Math.max(Math.log10(nanos / bottom), 0) / decades,
      ticks: powers.flatMap((power) => factors.map((factor) => factor * power)).filter((nanos) => nanos <= top),
    };
  }

  /** @param {{ ranges: { first: number, last: number }[], hitches: number[] }} marks */
  draw({ ranges, hitches }) {
    const right = MARGIN.left + this.width;
    const grid = this.scale.ticks.flatMap((nanos) => [
      svg("path", { class: "grid", d: `M${MARGIN.left},${this.y(nanos)}H${right}` }),
      svg("text", { class: "time-tick", x: MARGIN.left - 7, y: this.y(nanos) }, tickTime(nanos)),
    ]);
    const numbers = ticks(this.view[0], this.view[1], this.width / 110).map((frame) => {
      const x = clamp(this.x(frame), 0, right - 3 * count(frame).length);
      return svg("text", { class: "frame-tick", x, y: FLOOR + 23 }, count(frame));
    });
    const bands = ranges.flatMap(({ first, last }, side) => [
      this.band("range-band", this.x(first - 0.5), this.x(last + 0.5)),
      svg("text", { class: "range-letter", x: this.x((first + last) / 2), y: MARGIN.top + 16 }, "AB"[side]),
    ]);
    return svg(
      "svg",
      { height: PLOT_HEIGHT, "aria-hidden": true },
      grid,
      numbers,
      bands,
      svg("path", { class: "kept", d: this.marks(kept.length < this.points.frames ? kept : [], FLOOR + 3, "v5") }),
      this.lines.map((line) => this.line(line)),
      data.baselines.flatMap((frame, index) => this.baseline(frame - 0.5, index)),
      svg("path", { class: "hitches", d: this.marks(hitches, MARGIN.top - 2, "l-4,-7h8z") }),
      svg("path", { class: "picked" }),
      svg("g", { class: "pointed" }),
    );
  }

  /**
   * A path with a `shape` at each of the frames.
   * @param {number[]} frames
   * @param {number} y
   * @param {string} shape
   */
  marks(frames, y = MARGIN.top, shape = `V${FLOOR + 8}`) {
    const places = new Set(frames.filter((frame) => this.shows(frame)).map((frame) => Math.round(this.x(frame))));
    return [...places].map((x) => `M${x},${y}${shape}`).join("");
  }

  /** @type {(kind: string, from: number, to: number) => SVGElement} */
  band(kind, from, to) {
    const size = { width: Math.max(Math.abs(to - from), 2), height: FLOOR - MARGIN.top };
    return svg("rect", { class: kind, x: Math.min(from, to), y: MARGIN.top, ...size });
  }

  /** @type {(frame: number, index: number) => SVGElement[]} */
  baseline(frame, index) {
    if (!this.shows(frame)) return [];
    const x = Math.round(this.x(frame));
    const isLate = x > this.width - 20;
    const name = { class: "baseline-name", x: x + (isLate ? -4 : 4), y: 9, "text-anchor": isLate ? "end" : "start" };
    return [svg("path", { class: "baseline", d: `M${x},0V${FLOOR}` }), svg("text", name, baselineName(index))];
  }

  /**
   * A missing time leaves a gap.
   * @param {{ series: Series, steps: (Step | null)[] }} line
   */
  line({ series, steps }) {
    /** @type {Step[][]} */
    const runs = [[]];
    for (const step of steps) {
      if (step) runs.at(-1)?.push(step);
      else runs.push([]);
    }
    let [line, spread] = ["", ""];
    for (const run of runs.filter((run) => run.length)) {
      const highs = run.map((step) => `${step.x},${this.y(step.high)}`);
      const lows = run.map((step) => `${step.x},${this.y(step.low)}`).reverse();
      line += `M${highs.join("L")}h0`;
      spread += `M${[...highs, ...lows].join("L")}Z`;
    }
    const paths = [svg("path", { class: "spread", d: spread }), svg("path", { class: "line", d: line })];
    return svg("g", { class: series.kind }, paths);
  }
}
