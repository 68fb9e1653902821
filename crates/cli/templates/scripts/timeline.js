// One frame's tracks on one axis of time, which can be zoomed and moved.

import { barTitle, barWords } from "./bar_words.js";
import { $, fill, html, nameText, onKeys, onZoom, rgb } from "./dom.js";
import { noun } from "./run.js";
import { clamp, highest, ticks } from "./scales.js";
import { barAbove, barBelow, barOnTrack, siblingsOf, tracksOf } from "./tracks.js";
import { count, tickTime, time } from "./units.js";

/** @import { Bar, Track } from "./tracks.js" */
/** @import { FrameData } from "./types.js" */

const LANE_HEIGHT = 24;
const SHORTEST_VIEW = 20;

export class Timeline {
  card = $("#timeline");
  area = $(".tracks", this.card);
  detail = $(".detail", this.card);
  ruler = html("div", { class: "ruler", "aria-hidden": true });
  /** Shows when a submit's work began. */
  delay = html("div", { class: "delay" });
  /** @type {Track[]} */
  tracks = [];
  /** @type {Map<Bar, HTMLElement>} */
  elements = new Map();
  /** @type {Bar | undefined} */
  chosen;
  /** @type {Bar | undefined} */
  described;
  /** @type {FrameData | undefined} */
  frame;
  /** The start and the length of all that there is, and of what is in view. */
  whole = [0, 1];
  view = [0, 1];

  constructor() {
    onZoom(this.card, this.area, (factor, clientX) => this.zoom(factor, clientX));
    this.listenToKeys();
    this.listenToDrags();
    new ResizeObserver(() => this.place()).observe(this.area);
  }

  /** @param {FrameData} frame */
  show(frame) {
    if (this.area.contains(document.activeElement)) this.area.focus({ preventScroll: true });
    [this.tracks, this.elements, this.chosen] = [tracksOf(frame), new Map(), undefined];
    this.frame = frame;
    const bars = this.tracks.flatMap((track) => track.bars);
    const end = Math.max(1, this.frameLength, ...bars.map((bar) => bar.begin + bar.length));
    this.whole = [-frame.start, end + frame.start];
    const empty = !bars.length && html("p", { class: "empty" }, `This ${noun} has no timed sections.`);
    fill(
      this.area,
      this.ruler,
      this.tracks.map((track) => this.drawTrack(track)),
      empty,
    );
    const leftOut = frame.left_out > 0 && ` Its ${count(frame.left_out)} shortest bars are left out.`;
    fill(this.detail, "Pick a bar for its times.", leftOut);
    this.setView(this.whole[0], this.whole[1]);
  }

  get frameLength() {
    return this.frame ? this.frame.end - this.frame.start : 0;
  }

  /** @param {Bar} bar */
  describe(bar) {
    // Its link must stay in place under a pointer that has just left the bar for it.
    if (bar !== this.described) fill(this.detail, barWords(bar));
    this.described = bar;
  }

  /** @param {Track} track */
  drawTrack({ side, name, id, work, bars, lanes }) {
    const title = html(
      "h3",
      {},
      html("span", { class: `side ${side.toLowerCase()}` }, side),
      nameText(name),
      this.tracks.some((other) => other.name === name && other.side === side && other.id !== id) && ` (${id})`,
      work != null && ` worked for ${time(work)}`,
    );
    const lane = html(
      "div",
      { class: "slices", style: `height:${lanes * LANE_HEIGHT}px` },
      bars.map((bar) => this.drawBar(bar)),
    );
    return html("div", { class: "track" }, title, lane);
  }

  /** @param {Bar} bar */
  drawBar(bar) {
    const color = bar.color ? `--color:${rgb(bar.color)}` : "";
    const label = html("span", {}, barTitle(bar), html("small", {}, time(bar.length)));
    const attributes = { class: `slice ${bar.kind}`, tabindex: -1, style: `top:${bar.lane * LANE_HEIGHT}px;${color}` };
    const element = html("div", attributes, label);
    element.onpointerenter = () => this.describe(bar);
    element.onpointerleave = () => this.chosen && this.describe(this.chosen);
    element.onclick = () => this.choose(bar);
    element.ondblclick = () => this.fit(bar);
    this.elements.set(bar, element);
    return element;
  }

  /** @param {number} nanos */
  percent(nanos) {
    return clamp((100 * (nanos - this.view[0])) / this.view[1], 0, 100);
  }

  /** @type {(element: HTMLElement, begin: number, length: number) => void} */
  stretch(element, begin, length) {
    const [from, to] = [this.percent(begin), this.percent(begin + length)];
    element.hidden = begin + length < this.view[0] || begin > this.view[0] + this.view[1];
    element.style.left = `min(${from}%, 100% - 3px)`;
    element.style.width = `${to - from}%`;
  }

  place() {
    const [[from, length], width] = [this.view, this.area.clientWidth];
    for (const [bar, element] of this.elements) this.stretch(element, bar.begin, bar.length);
    if (this.chosen) this.stretch(this.delay, this.chosen.begin, this.chosen.more ?? 0);
    this.area.style.setProperty("--frame-start", `${this.percent(0)}%`);
    this.area.style.setProperty("--frame-end", `${this.percent(this.frameLength)}%`);
    const times = ticks(from, from + length * (1 - 50 / Math.max(width, 100)), width / 100);
    fill(
      this.ruler,
      times.map((nanos) => html("span", { style: `left:${this.percent(nanos)}%` }, tickTime(nanos))),
    );
  }

  /** @type {(from: number, length: number) => void} */
  setView(from, length) {
    const [start, whole] = this.whole;
    const shown = Math.min(Math.max(length, SHORTEST_VIEW), whole);
    this.view = [clamp(from, start, start + whole - shown), shown];
    this.place();
  }

  /** @param {Bar} bar */
  fit({ begin, length }) {
    const shown = Math.max(length / 0.9, SHORTEST_VIEW);
    this.setView(begin - (shown - length) / 2, shown);
  }

  /**
   * Zooms around the pointer, the chosen bar or the middle.
   * @param {number} factor
   * @param {number} [clientX]
   */
  zoom(factor, clientX) {
    const [[from, length], { left, width }] = [this.view, this.area.getBoundingClientRect()];
    const middle = this.chosen ? this.percent(this.chosen.begin + this.chosen.length / 2) / 100 : 0.5;
    const part = clientX == null ? middle : (clientX - left) / width;
    const shown = factor ? Math.max(length / factor, SHORTEST_VIEW) : this.whole[1];
    this.setView(from + part * (length - shown), shown);
  }

  /**
   * Gives it the focus, and brings it into view.
   * @param {Bar | undefined} bar
   */
  choose(bar) {
    const element = bar && this.elements.get(bar);
    if (!bar || !element) return;
    $(".chosen", this.area)?.classList.remove("chosen");
    element.classList.add("chosen");
    this.chosen = bar;
    if (bar.kind === "submit") element.before(this.delay);
    else this.delay.remove();
    const [from, length] = this.view;
    const isInView = bar.begin < from + length && bar.begin + bar.length > from;
    this.setView(isInView ? from : bar.begin - Math.max(length - bar.length, 0) / 2, length);
    element.focus({ preventScroll: true });
    element.scrollIntoView({ block: "nearest" });
    this.describe(bar);
  }

  listenToKeys() {
    /** @param {Bar[]} bars */
    const longest = (bars) => highest(bars, (bar) => bar.length);
    /** @type {(way: (bar: Bar) => Bar | undefined) => () => void} */
    const move = (way) => () =>
      this.choose(this.chosen ? way(this.chosen) : this.tracks.find((track) => track.roots.length)?.roots[0]);
    /** @param {number} by */
    const along = (by) =>
      move((bar) => siblingsOf(bar)[clamp(siblingsOf(bar).indexOf(bar) + by, 0, siblingsOf(bar).length - 1)]);
    /** @type {(by: number) => (event: KeyboardEvent) => void} */
    const sideways = (by) => (event) =>
      event.shiftKey ? this.setView(this.view[0] + (by * this.view[1]) / 4, this.view[1]) : along(by)();
    /** @type {(by: number, way: typeof barAbove) => (event: KeyboardEvent) => void} */
    const upright = (by, way) => (event) =>
      move((bar) => (event.shiftKey ? barOnTrack(bar, this.tracks, by) : way(bar, this.tracks)))();
    onKeys(this.area, {
      ArrowLeft: sideways(-1),
      ArrowRight: sideways(1),
      ArrowUp: upright(-1, barAbove),
      ArrowDown: upright(1, barBelow),
      PageUp: along(-20),
      PageDown: along(20),
      Home: along(Number.NEGATIVE_INFINITY),
      End: along(Number.POSITIVE_INFINITY),
      l: () => this.choose(longest(this.chosen ? siblingsOf(this.chosen) : (this.tracks[0]?.roots ?? []))),
      z: () => this.chosen && this.fit(this.chosen),
      Enter: () => {
        if (!this.chosen) return;
        this.describe(this.chosen);
        $("a", this.detail)?.click();
      },
    });
  }

  listenToDrags() {
    /** @param {number} pixels */
    const pan = (pixels) => this.setView(this.view[0] + (pixels / this.area.clientWidth) * this.view[1], this.view[1]);
    let lastX = 0;
    this.area.onpointerdown = (event) => {
      lastX = event.clientX;
    };
    this.area.onpointermove = (event) => {
      if (event.buttons === 1) pan(lastX - event.clientX);
      lastX = event.clientX;
    };
    /** @param {WheelEvent} event */
    const onWheel = (event) => {
      if (event.ctrlKey || Math.abs(event.deltaX) <= Math.abs(event.deltaY)) return;
      event.preventDefault();
      pan(event.deltaX);
    };
    this.area.addEventListener("wheel", onWheel, { passive: false });
  }
}
