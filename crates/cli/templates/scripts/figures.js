// The rows' numbers for a range. They follow `analysis/sections.rs` of the core, and a test holds the
// two against each other.

import { figure, sumsOf, timesOf } from "./ledger.js";
import { sections } from "./rows.js";
import { data, noun } from "./run.js";
import { sum } from "./scales.js";
import { withPrefix } from "./units.js";

/** @import { Range } from "./ranges.js" */
/** @import { Row } from "./rows.js" */
/** @import { Figures, Times } from "./types.js" */

/** @type {(gpu: Times | null, share?: number) => Figures | null} */
const ofGpuTime = (gpu, share) =>
  gpu && { gpu, share: share ?? null, runs: null, calls: null, gpu_self: null, cpu: null, facts: [] };

/**
 * Under `--every`, the samples stand for all the frames that might have had one.
 * @type {(times: Times | null, runs: number) => Times | null}
 */
const scaledUp = (times, runs) =>
  times && data.is_sampled ? { ...times, total: (times.total * runs) / times.samples } : times;

/**
 * Those of idle time, or of the time outside sections.
 * @param {Row} row
 * @param {string} name
 * @param {Range} range
 */
function ofFigure(row, name, range) {
  if (row.queue == null) {
    const idle = timesOf(data.samples?.figures[name], range);
    return idle?.total ? ofGpuTime(scaledUp(idle, figure("Waited", range)?.samples ?? 0)) : null;
  }
  const [span, busy] = [figure(`QueueSpan(${row.queue})`, range), figure(name, range)];
  if (!span || !busy || span.mean <= busy.mean) return null;
  const mean = span.mean - busy.mean;
  const runs = figure(`QueueUsed(${row.queue})`, range)?.samples ?? 0;
  return ofGpuTime(scaledUp({ mean, samples: span.samples, total: mean * span.samples }, runs), mean / span.mean);
}

/**
 * @param {Row} row
 * @param {Range} range
 * @param {(queue: number) => number} queueTotal
 * @returns {Figures | null}
 */
function ofSection(row, range, queueTotal) {
  const columns = data.samples?.rows[row.index];
  const calls = sumsOf(columns?.calls, range);
  if (!columns || !calls) return null;
  const gpu = scaledUp(timesOf(columns.gpu, range), calls.samples);
  const whole = row.queue == null ? 0 : queueTotal(row.queue);
  return {
    runs: calls.samples,
    calls: calls.total / calls.samples,
    share: gpu && whole ? (gpu.mean * calls.samples) / whole : null,
    gpu,
    gpu_self: sumsOf(columns.gpu_self, range)?.mean ?? null,
    cpu: timesOf(columns.cpu, range),
    facts: columns.facts.flatMap(([name, unit, column]) => {
      const sums = sumsOf(column, range);
      return sums ? [/** @type {[string, string]} */ ([name, withPrefix(sums.total / sums.samples, unit)])] : [];
    }),
  };
}

/** @type {Map<string, (Figures | null)[]>} */
const known = new Map();

/**
 * For each of the sections. One that didn't run in the range has none.
 * @param {Range} range
 */
export function figuresIn(range) {
  const key = `${range.from}-${range.to}`;
  /** @type {number[]} */
  const totals = [];
  /** @param {number} queue */
  const queueTotal = (queue) => {
    totals[queue] ??=
      (figure(`QueueSpan(${queue})`, range)?.mean ?? 0) * (figure(`QueueUsed(${queue})`, range)?.samples ?? 0);
    return totals[queue];
  };
  const figures =
    known.get(key) ??
    sections.rows.map((row) => (row.figure ? ofFigure(row, row.figure, range) : ofSection(row, range, queueTotal)));
  if (known.size > 4) known.clear();
  known.set(key, figures);
  return figures;
}

/**
 * The time by which two ranges are compared: for each frame of the range, so that the rows' changes
 * add up, or else for one call, as steps may be unlike.
 * @param {Figures | null} figures
 * @param {Range} range
 */
export function costIn(figures, range) {
  const times = figures?.gpu ?? figures?.cpu;
  if (!figures || !times) return figures || noun === "step" ? null : 0;
  if (noun === "step") return times.mean / Math.max(figures.calls ?? 1, 1);
  return (times.mean * (figures.runs ?? range.frames)) / range.frames;
}

/**
 * The passes and kernels of the main queue, the costliest first, as `by_own_share` has them.
 * @param {Range} range
 */
export function costliestIn(range) {
  const figures = figuresIn(range);
  /** @type {Map<string, { name: string, share: number, row: Row, largest: number }>} */
  const byName = new Map();
  /** @type {(rows: Row[], label?: string) => void} */
  const gather = (rows, label) => {
    const siblings = rows.filter((row) => row.color && figures[row.index]);
    for (const row of siblings.filter((row) => !row.queue && figures[row.index]?.gpu)) {
      const name = (siblings.length === 1 ? label : null) ?? row.name;
      const inside = row.children.filter((child) => !child.queue).map((child) => figures[child.index]?.share ?? 0);
      const own = (figures[row.index]?.share ?? 0) - sum(inside);
      const entry = byName.get(name) ?? { name, share: 0, row, largest: 0 };
      if (own > entry.largest) Object.assign(entry, { row, largest: own });
      entry.share += own;
      if (entry.share >= 0.0005) byName.set(name, entry);
      gather(row.children, name);
    }
  };
  gather(sections.roots);
  return [...byName.values()].sort((one, other) => other.share - one.share);
}
