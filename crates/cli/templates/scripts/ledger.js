// Adding up one column of the samples over a range of frames.

import { data } from "./run.js";

/** @import { Runs, Times } from "./types.js" */
/** @typedef {{ from: number, to: number }} Blocks The index of the first, and that after the last. */

const { block_frames = 1, steps = [], columns = [] } = data.samples?.ledger ?? {};

/** The most frames in a block. Only with 1 are there percentiles. */
export const blockFrames = block_frames;

/** The number of the frame at which each block starts. */
export const blockStarts = (() => {
  let start = 0;
  return valuesIn(steps, { from: 0, to: Number.POSITIVE_INFINITY }).map((step) => {
    start += step;
    return start;
  });
})();

/**
 * Of those blocks that have one.
 * @param {Runs} runs
 * @param {Blocks} blocks
 */
function valuesIn(runs, { from, to }) {
  /** @type {number[]} */
  const values = [];
  /** @type {number | null} */
  let value = null;
  let block = 0;
  for (const entry of runs) {
    const isRepeat = entry != null && entry < 0;
    const end = block + (isRepeat ? -entry : 1);
    if (!isRepeat) value = entry;
    for (let index = Math.max(block, from); value != null && index < Math.min(end, to); index++) values.push(value);
    block = end;
    if (block >= to) break;
  }
  return values;
}

/**
 * Its samples' count, mean and total.
 * @param {number | undefined} column
 * @param {Blocks} blocks
 * @returns {Times | null}
 */
export function sumsOf(column, blocks) {
  if (column == null) return null;
  const { sum, count } = columns[column];
  const values = valuesIn(sum, blocks);
  const total = values.reduce((all, value) => all + value, 0);
  const samples = count ? valuesIn(count, blocks).reduce((all, value) => all + value, 0) : values.length;
  return samples ? { samples, total, mean: Math.floor(total / samples) } : null;
}

/**
 * The same, with as much of their spread as the page knows.
 * @param {number | undefined} column
 * @param {Blocks} blocks
 * @returns {Times | null}
 */
export function timesOf(column, blocks) {
  const sums = sumsOf(column, blocks);
  if (!sums || column == null) return null;
  const sorted = Float64Array.from(valuesIn(columns[column].max ?? columns[column].sum, blocks)).sort();
  const [min, max] = [sorted[0], sorted[sorted.length - 1]];
  if (blockFrames > 1) return { ...sums, max };
  const [p50, p95, p99] = [50, 95, 99].map((rank) => sorted[Math.ceil((sorted.length * rank) / 100) - 1]);
  const width = Math.log((max + 1) / (min + 1));
  const bins = new Array(Math.min(Math.max(Math.floor(width / 0.03), 1), 40)).fill(0);
  for (const nanos of sorted) {
    const place = Math.log((nanos + 1) / (min + 1)) / (width || 1);
    bins[Math.min(Math.floor(place * bins.length), bins.length - 1)]++;
  }
  return { ...sums, min, p50, p95, p99, max, bins };
}

/**
 * The sums of a figure of whole frames, by its name in `FrameFigure`.
 * @param {string} name
 * @param {Blocks} blocks
 */
export const figure = (name, blocks) => sumsOf(data.samples?.figures[name], blocks);
