// The graph of frame times as a control: it picks a frame, and chooses ranges.

import { $, all, fill, html, input, nameText, onKeys, onZoom, set } from "./dom.js";
import { pickedFrame, stepFrame } from "./frames.js";
import { go, onPlace, place } from "./place.js";
import { Plot } from "./plot.js";
import { isComparing } from "./range_form.js";
import { baselineName, chosenRanges, coverage, rangeOf, rangeTitle } from "./ranges.js";
import { data, kept, noun } from "./run.js";
import { bisect, clamp, highest, nearest } from "./scales.js";
import { time } from "./units.js";

/** @import { Points } from "./types.js" */

/** How many pixels a pointer may miss a slow frame or a baseline by. */
const REACH = 6;

export class Graph {
  card = $("#graph");
  area = $(".plot", this.card);
  tip = $(".tip", this.card);
  log = input("#graph .log-scale");
  hitches = all("#hitches [data-frame]").map((item) => Number(item.dataset.frame));

  /** @param {Points} points */
  constructor(points) {
    this.points = points;
    this.boxes = points.series.map(({ name, kind }) => {
      const box = /** @type {HTMLInputElement} */ (html("input", { type: "checkbox", checked: "" }));
      $(".legend", this.card).append(html("label", { class: kind }, box, nameText(name)));
      return box;
    });
    // One long stall would press all other frames flat.
    const highs = Float64Array.from(points.series[0].high.filter((nanos) => nanos != null)).sort();
    this.log.checked = highs[highs.length - 1] > 20 * highs[highs.length >> 1];
    for (const box of [...this.boxes, this.log]) box.onchange = () => this.draw();
    this.plot = this.layOut();

    onZoom(this.card, this.area, (factor, clientX) => this.zoom(factor, clientX));
    onKeys(this.area, {
      ArrowLeft: (event) => (event.shiftKey ? this.pan(-1) : stepFrame(-1)),
      ArrowRight: (event) => (event.shiftKey ? this.pan(1) : stepFrame(1)),
      Home: () => stepFrame(-kept.length),
      End: () => stepFrame(kept.length),
    });
    this.listenToPointer();
    onPlace(["range", "versus"], () => this.draw());
    onPlace(["frame"], () => this.markFrame());
    new ResizeObserver(() => this.draw()).observe(this.area);
  }

  get shown() {
    return this.points.series.filter((_, index) => this.boxes[index].checked);
  }

  /** Two ranges need the whole run in view. */
  layOut() {
    const { first, last } = (!isComparing() && chosenRanges()[0]) || this.points;
    const how = { view: [first - 0.5, last + 0.5], width: this.area.clientWidth, isLog: this.log.checked };
    return new Plot(this.points, this.shown, how);
  }

  draw() {
    this.plot = this.layOut();
    $("svg", this.area).replaceWith(
      this.plot.draw({ ranges: isComparing() ? chosenRanges() : [], hitches: this.hitches }),
    );
    $(".range", this.card).textContent = coverage();
    $(".zoom", this.card).hidden = isComparing();
    this.markFrame();
  }

  markFrame() {
    set($(".picked", this.area), { d: this.plot.marks([pickedFrame()]) });
  }

  /** @param {{ clientX: number }} event */
  xOf({ clientX }) {
    return clientX - this.area.getBoundingClientRect().left;
  }

  /** @type {(from: number, length: number) => void} */
  setView(from, length) {
    const { first, last } = this.points;
    const frames = clamp(Math.round(length), 2, last - first + 1);
    const start = clamp(Math.round(from + 0.5), first, last - frames + 1);
    if (!isComparing()) go({ range: frames > last - first ? undefined : `${start}-${start + frames - 1}` }, true);
  }

  /**
   * Zooms around the pointer, or else the picked frame.
   * @param {number} factor
   * @param {number} [clientX]
   */
  zoom(factor, clientX) {
    if (!factor) return this.setView(0, Number.POSITIVE_INFINITY);
    const [from, to] = this.plot.view;
    const center = clientX == null ? clamp(pickedFrame(), from, to) : this.plot.frameAt(this.xOf({ clientX }));
    this.setView(center - (center - from) / factor, (to - from) / factor);
  }

  /** @param {number} direction */
  pan(direction) {
    const [from, to] = this.plot.view;
    this.setView(from + direction * Math.ceil((to - from) / 4), to - from);
  }

  /**
   * The index of the point that the pointer means. Where points are dense, that is the nearest one
   * which reaches up to the pointer, and rather a high one or one with a timeline.
   * @param {PointerEvent} event
   */
  pointAt(event) {
    const { slowest } = this.points;
    const [x, y] = [this.xOf(event), event.clientY - this.area.getBoundingClientRect().top];
    const [from, center, to] = [-REACH, 0, REACH].map((offset) => this.plot.frameAt(x + offset));
    const near = [nearest(slowest, center)];
    for (let index = bisect(slowest, from); slowest[index] <= to; index++) near.push(index);
    const isDense = near.length > 3;
    const { shown } = this;
    /** @param {number} index */
    const score = (index) => {
      const top = this.plot.y(Math.max(0, ...shown.map((series) => series.high[index] ?? 0)));
      const hasTimeline = isDense && slowest[index] in data.timelines.frames;
      return 3 * Number(hasTimeline) - Math.abs(this.plot.x(slowest[index]) - x) - Math.max(top, y) - top / 8;
    };
    return highest(near, score) ?? 0;
  }

  /** @param {PointerEvent} event */
  showTip(event) {
    const { slowest, frames_per_point: size } = this.points;
    const index = this.pointAt(event);
    const frame = slowest[index];
    const title = html("strong", {}, rangeTitle({ first: frame, last: frame }));
    const rows = this.shown.map(({ name, kind, high }) =>
      html("div", { class: kind }, nameText(name), html("b", {}, time(high[index]))),
    );
    fill(this.tip, title, rows, size > 1 && html("small", {}, `The highest of ${size} ${noun}s`));
    this.tip.hidden = false;
    const x = this.plot.x(frame);
    const fits = x + 14 + this.tip.offsetWidth < this.area.clientWidth;
    this.tip.style.left = `${Math.max(fits ? x + 14 : x - 14 - this.tip.offsetWidth, 0)}px`;
    this.showBand(x - 1, x + 1);
  }

  /** @param {number[]} ends */
  showBand(...ends) {
    fill($(".pointed", this.area), ends.length > 0 && this.plot.band("band", ends[0], ends[1]));
  }

  /**
   * Sets the range that is being chosen. An end near a baseline goes there.
   * @param {number[]} ends
   */
  chooseRange(ends) {
    const [first, last] = [Math.min(...ends), Math.max(...ends)].map((x) => {
      const baseline = data.baselines.findIndex((frame) => Math.abs(this.plot.x(frame - 0.5) - x) <= REACH);
      const frame = clamp(Math.round(this.plot.frameAt(x)), this.points.first, this.points.last);
      return baseline < 0 ? frame : baselineName(baseline);
    });
    const text = `${first}-${last}`;
    if (rangeOf(text)) go(isComparing() && rangeOf(place.range) ? { versus: text } : { range: text });
  }

  /** A click picks a frame, and a drag chooses a range. */
  listenToPointer() {
    /** @type {number | null} */
    let pressedAt = null;
    /** @param {PointerEvent} event */
    const dragOf = (event) =>
      pressedAt != null && Math.abs(this.xOf(event) - pressedAt) > 5 ? [pressedAt, this.xOf(event)] : null;
    const rest = () => {
      [pressedAt, this.tip.hidden] = [null, true];
      this.showBand();
    };
    this.area.onpointerdown = (event) => {
      if (event.button !== 0) return;
      pressedAt = this.xOf(event);
      this.area.setPointerCapture(event.pointerId);
    };
    this.area.onpointermove = (event) => {
      const ends = dragOf(event);
      if (!ends) return this.showTip(event);
      this.tip.hidden = true;
      this.showBand(...ends.map((x) => this.plot.x(this.plot.frameAt(x))));
    };
    this.area.onpointerup = (event) => {
      const ends = dragOf(event);
      if (ends) this.chooseRange(ends);
      else if (pressedAt != null) go({ frame: String(this.points.slowest[this.pointAt(event)]) });
      rest();
    };
    this.area.onpointerleave = rest;
    this.area.onpointercancel = rest;
  }
}
