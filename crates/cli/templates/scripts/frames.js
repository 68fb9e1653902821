// Which frame is picked, what is said of it, and the lists of frames that are worth a look.

import { $, all, facts, fill, html, input, onKeys, sentence, set } from "./dom.js";
import { blockFrames, figure } from "./ledger.js";
import { go, link, onLead, onPlace, place } from "./place.js";
import { chosenRanges, rangeOf } from "./ranges.js";
import { data, file, kept, Noun, noun } from "./run.js";
import { bisect, clamp, nearest } from "./scales.js";
import { Timeline } from "./timeline.js";
import { count, time } from "./units.js";

/** @import { FrameData, Points } from "./types.js" */

const WORST_OF_RANGE = 5;
const CLOCK_WORDS = {
  calibrated: "The GPU's clock is calibrated against the CPU's.",
  estimated: "Where the GPU's bars lie among the CPU's is an estimate; their lengths are exact.",
  apart: `The clocks can't be lined up, so the GPU's bars start with the ${noun}.`,
};

/**
 * Tells whether a frame is in one of the chosen ranges.
 * @returns {(frame: number) => boolean}
 */
function rangeTest() {
  const ranges = chosenRanges();
  return (frame) => !ranges.length || ranges.some(({ first, last }) => first <= frame && frame <= last);
}

/** The frames of the chosen ranges that have a timeline. */
const keptInRanges = () => kept.filter(rangeTest());

/**
 * The slowest of those, each with its time.
 * @returns {[number, number][]}
 */
function slowestKept() {
  /** @type {[number, number][]} */
  const times = keptInRanges().map((number) => {
    const { interval, gpu } = data.timelines.frames[number];
    return [number, Math.max(interval ?? 0, gpu ?? 0)];
  });
  return times.sort((one, other) => other[1] - one[1]).slice(0, WORST_OF_RANGE);
}

/** The one that the address names, or else the slowest. */
export function pickedFrame() {
  if (/^\d+$/.test(place.frame ?? "")) return Number(place.frame);
  return slowestKept()[0]?.[0] ?? chosenRanges()[0]?.first ?? kept[0];
}

/**
 * Goes to another of the frames that have a timeline.
 * @param {number} by
 */
export function stepFrame(by) {
  const picked = pickedFrame();
  const frames = rangeTest()(picked) ? keptInRanges() : kept;
  const index = bisect(frames, picked);
  const next = frames[clamp(index + by - Number(by > 0 && frames[index] !== picked), 0, frames.length - 1)];
  if (next != null) go({ frame: String(next) }, true);
}

/** @param {Partial<FrameData>} frame */
function frameFacts({ interval, gpu, cpu_work, recording, reading = 0 }) {
  const times = Object.entries({
    [Noun]: interval,
    GPU: gpu,
    "CPU work": cpu_work,
    "Command recording": recording,
    "The profiler's read-back": interval && reading > interval / 20 ? reading : null,
  });
  return facts(times.filter(([, nanos]) => nanos != null).map(([name, nanos]) => [name, time(nanos)]));
}

/**
 * What there is to say of a frame without a timeline.
 * @param {number} number
 * @param {Points} points
 */
function withoutTimeline(number, { first, last }) {
  const [range, other] = [rangeOf(String(number)), kept[nearest(kept, number)]];
  const why = range
    ? `The page had no room for the timeline of ${noun} ${count(number)}.`
    : `The page lacks ${noun} ${count(number)}. It covers ${count(first)} to ${count(last)}, without any warm-up.`;
  const cure = ` \`ash-profiler export ${file} ${noun}.html --range ${number}\` makes a page for it. `;
  const words = [why, ...(number <= last ? sentence(cure) : [" "])];
  const isExact = range && blockFrames === 1;
  const links = [
    isExact && link({ range: String(number) }, "Show its sections"),
    isExact && " · ",
    link({ frame: String(other) }, `The nearest with a timeline is ${count(other)}`),
  ];
  const times = isExact ? { interval: figure("Interval", range)?.mean, gpu: figure("QueueSpan(0)", range)?.mean } : {};
  return { times, words: [...words, ...links] };
}

function listFrames() {
  const chips = slowestKept().map(([frame, nanos]) => {
    const chip = link({ frame: String(frame) }, html("b", {}, `#${frame}`), html("small", {}, time(nanos)));
    return set(chip, { class: "chip", "data-frame": frame });
  });
  fill($("#worst-of-range .chips"), chips);
  const hitches = all("#hitches li");
  for (const hitch of hitches) hitch.hidden = !rangeTest()(Number($("[data-frame]", hitch).dataset.frame));
  if (hitches.length) $("#hitches").hidden = hitches.every((hitch) => hitch.hidden);
}

/** @param {Points} points */
export function showFrames(points) {
  const [timeline, box] = [new Timeline(), input("#frame-number")];
  $("#previous-frame").onclick = () => stepFrame(-1);
  $("#next-frame").onclick = () => stepFrame(1);
  const commit = () => go({ frame: box.value === "" ? undefined : String(Math.max(Math.round(box.valueAsNumber), 0)) });
  box.onchange = commit;
  onKeys(box, { Enter: commit, ArrowDown: () => stepFrame(-1), ArrowUp: () => stepFrame(1) });

  onPlace(["range", "versus"], listFrames);
  onPlace(["frame", "range", "versus"], () => {
    const number = pickedFrame();
    const frame = data.timelines.frames[number];
    const absent = frame ? null : withoutTimeline(number, points);
    const hitch = $(`#hitches [data-frame="${number}"] + p`);
    box.value = String(number);
    for (const chip of all("[data-frame]")) set(chip, { "aria-current": chip.dataset.frame === box.value });
    fill($("#frame-times"), frameFacts(absent?.times ?? frame));
    const loss = frame?.loss && html("span", { class: "line" }, sentence(`Some calls have no bar. ${frame.loss}`));
    fill($("#frame-words"), absent?.words, hitch && [...hitch.cloneNode(true).childNodes], loss);
    $("#frame-bars").hidden = !frame;
    if (!frame) return;
    $("#clocks").textContent = CLOCK_WORDS[frame.clocks];
    if (frame !== timeline.frame) timeline.show(frame);
  });
  onLead(({ frame, row }) => frame != null && row == null && $("#timeline").scrollIntoView({ block: "nearest" }));
}
