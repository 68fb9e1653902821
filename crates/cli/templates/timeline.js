// The calls of one frame: a track for each queue and thread, all to one scale.

class Timeline {
  static ROW = 24;
  /** Browsers lay out nothing much wider than 30 million pixels. */
  static MOST_ZOOM = 8192;

  /** `usual` gives the median time of a path on a side, if the tree has it. */
  constructor(card, { labels, tracks }, usual) {
    Object.assign(this, { card, labels, trackNames: tracks, usual });
    [this.scroller, this.sheet] = [$(".scroller", card), $(".sheet", card)];
    this.ruler = html("div", { class: "ruler", "aria-hidden": true });
    onZoom(card, this.scroller, (factor, clientX) => this.zoom(factor, clientX));
    const step = (by) => () => this.choose(this.slices[this.slices.indexOf(this.chosen) + by]);
    const jump = (by) => () =>
      this.choose(this.slices.find((slice) => slice.order === this.chosen?.order + by));
    onKeys(this.scroller, {
      ArrowLeft: step(-1),
      ArrowRight: step(1),
      ArrowUp: jump(-1),
      ArrowDown: jump(1),
      Enter: () => this.chosen && this.fit(this.chosen),
    });
    this.scroller.onscroll = () => this.drawRuler();
    new ResizeObserver(() => this.drawRuler()).observe(this.scroller);
  }

  show(frame) {
    const tracks = this.tracksOf(frame);
    this.slices = tracks.flatMap((track) => track.slices);
    const ends = this.slices.map((slice) => slice.begin + slice.length);
    this.length = Math.max(1, frame.interval ?? 0, frame.gpu ?? 0, ...ends);
    this.chosen = null;
    const drawn = tracks.map((track, order) => this.drawTrack(track, order, frame));
    if (!drawn.length) drawn.push(html("p", { class: "empty" }, `This ${noun} has no timed sections.`));
    this.sheet.replaceChildren(this.ruler, ...drawn);
    const leftOut = frame.left_out ? ` Its ${count(frame.left_out)} shortest calls are left out.` : "";
    $(".detail", this.card).textContent = `Point at a section for its times.${leftOut}`;
    this.setZoom(1, 0, 0);
  }

  /** The queues first, then the GPU's idle time, and then the threads. */
  tracksOf(frame) {
    const calls = [];
    const slices = { GPU: new Map(), CPU: new Map() };
    for (const [label, parent, cpu, gpu] of frame.calls) {
      const [name, color] = this.labels[label];
      const call = { name, color, parent: calls[parent], slices: {} };
      calls.push(call);
      for (const [side, times] of [["GPU", gpu], ["CPU", cpu]]) {
        if (!times) continue;
        const [track, begin, length] = times;
        call.slices[side] = { call, side, track, begin, length };
        if (!slices[side].has(track)) slices[side].set(track, []);
        slices[side].get(track).push(call.slices[side]);
      }
    }
    const idle = frame.idle.map(([label, begin, length]) => {
      const [name, color] = this.labels[label];
      return { call: { name, color, isIdle: true }, side: "GPU", begin, length };
    });
    if (idle.length) slices.GPU.set("idle", idle);
    return [...slices.GPU, ...slices.CPU].map(([track, slices]) => ({
      name: this.trackNames[track] ?? track,
      slices: slices.sort((a, b) => a.begin - b.begin),
    }));
  }

  /** Each slice goes in the first row below its parent that has room. */
  drawTrack({ name, slices }, order, frame) {
    const rowEnds = [];
    for (const slice of slices) {
      let above = slice.call.parent;
      while (above && above.slices[slice.side]?.track !== slice.track) above = above.parent;
      slice.row = (above?.slices[slice.side].row ?? -1) + 1;
      while (rowEnds[slice.row] > slice.begin) slice.row++;
      rowEnds[slice.row] = slice.begin + slice.length;
      Object.assign(slice, { order, element: this.drawSlice(slice) });
    }
    const [{ side, begin }] = slices;
    const end = Math.max(...slices.map((slice) => slice.begin + slice.length));
    const zoom = html("button", { type: "button", tabindex: -1 }, "Zoom to these");
    zoom.onclick = () => this.fit({ begin, length: end - begin });
    // The page has the whole frame's time on the builder's queue only.
    const whole = side === "CPU" ? frame.interval : name === "main" ? frame.gpu : 0;
    const style = `height:${rowEnds.length * Timeline.ROW}px;--frame-end:${this.percent(whole)}`;
    return html(
      "div",
      { class: "track" },
      html("h3", {}, html("span", { class: side.toLowerCase() }, side), nameText(name), zoom),
      html("div", { class: "slices", style }, slices.map((slice) => slice.element)),
    );
  }

  percent(nanos) {
    return `${(100 * nanos) / this.length}%`;
  }

  drawSlice(slice) {
    const { call, begin, length, row } = slice;
    const style =
      `left:min(${this.percent(begin)},100% - 3px);width:${this.percent(length)};` +
      `top:${row * Timeline.ROW}px;--color:${rgb(call.color)}`;
    const label = html("span", {}, nameText(call.name), html("small", {}, time(length)));
    const element = html("div", { class: call.isIdle ? "slice idle" : "slice", style }, label);
    element.onpointerenter = () => this.describe(slice);
    element.onpointerleave = () => this.chosen && this.describe(this.chosen);
    element.onclick = () => this.choose(slice);
    element.ondblclick = () => this.fit(slice);
    return element;
  }

  describe({ call, side, begin, length }) {
    const detail = $(".detail", this.card);
    if (call.isIdle) {
      return detail.replaceChildren(`The GPU was idle for ${time(length)}, from ${time(begin)}: ${call.name}.`);
    }
    const path = [];
    for (let step = call; step; step = step.parent) path.unshift(step.name);
    const usual = this.usual(path, side.toLowerCase());
    detail.replaceChildren(
      html("b", {}, path.flatMap((name, depth) => [depth ? " / " : null, nameText(name)])),
      ` took ${time(length)} on the ${side}, from ${time(begin)}.`,
      usual == null ? "" : ` Its median for a ${noun} is ${time(usual)}.`,
    );
  }

  choose(slice) {
    slice ??= this.chosen ?? this.slices[0];
    if (!slice) return;
    this.chosen?.element.classList.remove("chosen");
    this.chosen = slice;
    slice.element.classList.add("chosen");
    slice.element.scrollIntoView({ block: "nearest", inline: "nearest" });
    this.describe(slice);
  }

  fit({ begin, length }) {
    const middle = (begin + length / 2) / this.length;
    this.setZoom((0.9 * this.length) / length, middle, this.scroller.clientWidth / 2);
  }

  /** Zooms around the pointer, the chosen slice or the middle. A factor of 0 shows all. */
  zoom(factor, clientX) {
    const view = this.scroller.getBoundingClientRect();
    const chosen = this.chosen?.element.getBoundingClientRect() ?? view;
    const x = clamp((clientX ?? (chosen.left + chosen.right) / 2) - view.left, 0, view.width);
    const place = (this.scroller.scrollLeft + x) / this.sheet.offsetWidth;
    this.setZoom(this.zoomed * factor, place, x);
  }

  /** Puts `place`, from 0 to 1 along the frame, at `x` in the view. */
  setZoom(zoomed, place, x) {
    this.zoomed = clamp(zoomed, 1, Timeline.MOST_ZOOM);
    this.sheet.style.width = `${100 * this.zoomed}%`;
    this.scroller.scrollLeft = place * this.sheet.offsetWidth - x;
    this.drawRuler();
  }

  drawRuler() {
    const { scrollLeft, clientWidth } = this.scroller;
    const nanos = (pixels) => (pixels / this.sheet.offsetWidth) * this.length;
    const times = ticks(nanos(scrollLeft), nanos(scrollLeft + clientWidth - 44), clientWidth / 90);
    const tick = (value) =>
      html("span", { style: `left:${this.percent(value)}` }, tickTime(value));
    this.ruler.replaceChildren(...times.map(tick));
  }
}
