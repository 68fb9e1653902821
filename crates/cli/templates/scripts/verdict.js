// The verdict on a range. It follows `report/verdict.rs`, `analysis/frame_times.rs` and
// `analysis/usage.rs` of the core, and a test holds the two against each other.

import { nameText } from "./dom.js";
import { figure, sumsOf } from "./ledger.js";
import { data, noun } from "./run.js";
import { highest } from "./scales.js";

/** @import { Range } from "./ranges.js" */
/** @typedef {{ gpu?: number, gpuAtMost?: number, cpu?: number, thread?: string }} Work Means for a frame. */

const BOUNDING_SHARE = 0.8;

/**
 * As the layer measured it.
 * @param {Range} range
 * @returns {Work | null}
 */
function measuredWork(range) {
  if (!figure("Waited", range)) return null;
  // Under `--every`, timestamps make the timed frames longer. The GPU's share of those stands for all.
  const [interval, timed] = ["Interval", "TimedInterval"].map((name) => figure(name, range)?.mean);
  const scale = interval && timed ? Math.min(interval / timed, 1) : 1;
  const [least, most] = ["GpuAtLeast", "GpuAtMost"].map((name) => {
    const mean = figure(name, range)?.mean;
    return mean && Math.floor(mean * scale);
  });
  const frames = figure("KnowsCpuWork", range)?.total;
  const threads = (data.samples?.threads ?? []).map(([name, column]) => ({
    name,
    work: Math.floor((sumsOf(column, range)?.total ?? 0) / (frames || 1)),
  }));
  const busiest = highest(threads, (thread) => thread.work);
  return {
    gpu: least || most === least ? least : undefined,
    gpuAtMost: most,
    cpu: frames ? (busiest?.work ?? 0) : undefined,
    thread: busiest?.work ? busiest.name : undefined,
  };
}

/**
 * As the library's sections tell it, on the queue that has the most.
 * @param {Range} range
 * @returns {Work}
 */
function workOfSections(range) {
  /** @type {Work} */
  const work = { cpu: figure("KnowsCpuWork", range)?.total ? figure("CpuWork", range)?.mean : undefined };
  for (const name of Object.keys(data.samples?.figures ?? {}).filter((name) => name.startsWith("QueueWork"))) {
    const [known, used, unknown] = ["Work", "Used", "Unknown"].map((part) => figure(name.replace("Work", part), range));
    if (!known || !used) continue;
    const part = used.samples / range.frames;
    work.gpu = Math.max(work.gpu ?? 0, known.mean * part);
    work.gpuAtMost = Math.max(work.gpuAtMost ?? 0, (known.mean + (unknown?.total ?? 0) / known.samples) * part);
  }
  return work;
}

/** @param {Range} range */
export const workIn = (range) => measuredWork(range) ?? workOfSections(range);

/**
 * What explains the most of the GPU's idle time.
 * @param {Range} range
 * @param {number} unworked The mean time in which the busiest thread doesn't work.
 */
function slackIn(range, unworked) {
  const waited = figure("Waited", range)?.mean;
  const idle = [0, 1, 2, 3].flatMap((cause) => figure(`Idle(${cause})`, range)?.mean ?? []);
  if (waited == null || idle.length < 4) return "neither";
  const [display, unfed, semaphore, starting] = idle;
  const sleeping = Math.min(Math.max(unworked - waited, 0), unfed);
  const parts = { turns: Math.min(unfed - sleeping, waited) + starting, sleeping, semaphore, display };
  return highest(Object.entries(parts), ([, time]) => time)?.[0] ?? "neither";
}

/**
 * @param {Range} range
 * @param {number} interval
 */
function boundOf(range, interval) {
  const { gpu, gpuAtMost, cpu } = workIn(range);
  /** @param {number | undefined} work */
  const fills = (work) => work != null && work / interval >= BOUNDING_SHARE;
  if (fills(gpu) && (measuredWork(range) || (cpu ?? 0) <= (gpu ?? 0))) return "gpu";
  if (fills(cpu)) return "cpu";
  return gpu == null || cpu == null || fills(gpuAtMost) ? "unknown" : slackIn(range, interval - cpu);
}

/** @param {Range} range */
export function verdictOn(range) {
  const interval = figure("Interval", range)?.mean;
  if (!interval) return { bound: "", title: "No verdict", reason: [`No ${noun} in the range has a time.`] };
  const bound = boundOf(range, interval);
  const isUntimed = bound === "unknown" && data.is_sampled && !figure("TimedInterval", range);
  const { title, advice } = data.verdicts[isUntimed ? "untimed" : bound];
  const work = workIn(range);
  const [least, most, cpu] = [work.gpu, work.gpuAtMost, work.cpu].map((time) =>
    time == null ? null : Math.round(100 * Math.min(time / interval, 1)),
  );
  const whole = noun === "step" ? "the time" : "the frame";
  const thread = work.thread == null ? ["CPU"] : ["busiest thread (", nameText(work.thread), ")"];
  const gpu = `The GPU works for ${least}%${(most ?? 0) > (least ?? 0) ? ` to ${most}%` : ""} of ${whole}`;
  const figures =
    least == null
      ? cpu == null
        ? ["No work is timed"]
        : ["The ", ...thread, ` works for ${cpu}% of ${whole}`]
      : [gpu, ...(cpu == null ? [] : [", and the ", ...thread, ` for ${cpu}%`])];
  return { bound, title, reason: [...figures, ". "], advice };
}
