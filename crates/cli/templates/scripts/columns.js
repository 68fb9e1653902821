// The columns that a table of sections can have.

import { html } from "./dom.js";
import { costIn } from "./figures.js";
import { data, noun } from "./run.js";
import { changeText } from "./summary.js";
import { count, percent, signedTime, time } from "./units.js";

/** @import { Range } from "./ranges.js" */
/** @import { Row } from "./rows.js" */
/** @import { Figures } from "./types.js" */

/**
 * A row with its figures for the whole run, for a range, or for each of two.
 * @typedef {{ row: Row, sides: (Figures | null)[] }} Entry
 */

/**
 * @typedef {object} Column
 * @property {string} key What the address calls it.
 * @property {string} title
 * @property {(entry: Entry) => number | null | undefined} value
 * @property {(value: number) => Node | string} cell
 * @property {"medium" | "wide" | "small"} [room] How wide a window must be to show it unasked.
 */

/** @param {number} share */
const shareBar = (share) =>
  html("span", { class: "share" }, html("i", { style: `--share:${100 * Math.min(share, 1)}%` }), percent(share));

/** @type {(key: string, title: string, value: (figures: Figures) => number | null | undefined, room?: Column["room"], cell?: Column["cell"]) => Column} */
const columnOf = (key, title, value, room, cell = time) => ({
  key,
  title,
  room,
  cell,
  value: ({ sides }) => sides[0] && value(sides[0]),
});

/** @param {Figures} figures */
const ownShare = ({ share, gpu, gpu_self, calls }) =>
  calls == null || !share ? share : gpu?.mean && gpu_self != null ? (share * gpu_self) / gpu.mean : null;

/** @param {Figures} figures */
const allCalls = ({ calls, runs, gpu }) =>
  calls && Math.round(calls * ((gpu && !data.is_sampled ? gpu.samples : runs) ?? 0));

const SHARE = columnOf("share", "Share", (it) => it.share, undefined, shareBar);
const OWN_SHARE = columnOf("share", "Own share", ownShare, undefined, shareBar);

const OF_FRAMES = [
  columnOf("mean", "GPU mean", (it) => it.gpu?.mean, "small"),
  columnOf("median", "Median", (it) => it.gpu?.p50, "wide"),
  columnOf("p95", "p95", (it) => it.gpu?.p95, "medium"),
  columnOf("max", "Max", (it) => it.gpu?.max, "medium"),
  columnOf("self", "Self", (it) => it.gpu_self, "wide"),
  columnOf("cpu", "CPU mean", (it) => it.cpu?.mean, "small"),
  columnOf("calls", "Calls", (it) => it.calls, "wide", count),
];

const OF_TOTALS = [
  columnOf("total", "Total", (it) => it.gpu?.total, "small"),
  columnOf("call", "A call", (it) => (it.gpu && it.calls ? it.gpu.mean / Math.max(it.calls, 1) : null), "small"),
  columnOf("calls", "Calls", allCalls, "medium", count),
  columnOf("self", "Self", (it) => it.gpu && it.gpu_self && (it.gpu_self * it.gpu.total) / it.gpu.mean, "wide"),
  columnOf("cpu", "CPU total", (it) => it.cpu?.total, "wide"),
];

/**
 * @param {Range[]} ranges
 * @returns {Column[]}
 */
function comparingColumns(ranges) {
  /** @type {(value: (before: number, after: number) => number | null) => Column["value"]} */
  const ofBoth = (value) => (entry) => {
    const [before, after] = ranges.map((range, side) => costIn(entry.sides[side], range));
    return before == null || after == null ? null : value(before, after);
  };
  /** @param {number} ratio */
  const ratioText = (ratio) => (ratio === 0 ? "not in B" : Number.isFinite(ratio) ? changeText(ratio) : "not in A");
  const unit = noun === "step" ? "call" : "frame";
  /** @type {Column[]} */
  const sides = ranges.map((range, side) => ({
    key: "ab"[side],
    title: `${"AB"[side]}, a ${unit}`,
    value: (entry) => entry.sides[side] && costIn(entry.sides[side], range),
    cell: time,
    room: "small",
  }));
  return [
    { key: "change", title: "Change", value: ofBoth((a, b) => (a || b ? b / a : null)), cell: ratioText },
    { key: "difference", title: "Difference", value: ofBoth((a, b) => b - a), cell: signedTime, room: "small" },
    ...sides,
  ];
}

/**
 * The first always shows. `usual` is the key of that which sorts the rows unless the reader does.
 * @param {{ hasTotals: boolean, isFlat: boolean, ranges: Range[] }} table
 */
export function columnsFor({ hasTotals, isFlat, ranges }) {
  if (ranges.length > 1) return { columns: comparingColumns(ranges), usual: "difference" };
  const columns = [isFlat ? OWN_SHARE : SHARE, ...(hasTotals ? OF_TOTALS : OF_FRAMES)];
  return { columns, usual: isFlat ? (hasTotals ? "self" : "share") : hasTotals ? "total" : "" };
}
