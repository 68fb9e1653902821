// From a range as the address or the reader writes it to the frames that it covers.

import { blockFrames, blockStarts, sumsOf } from "./ledger.js";
import { place } from "./place.js";
import { data, Noun, noun } from "./run.js";
import { bisect } from "./scales.js";
import { count } from "./units.js";

/**
 * @typedef {object} Range
 * @property {number} first The number of its first frame.
 * @property {number} last
 * @property {number} from The index of its first block.
 * @property {number} to The index after its last block.
 * @property {number} frames
 * @property {boolean} isWidened It has more frames than were asked for, so as to have whole blocks.
 */

/** @param {number} index */
export const baselineName = (index) => (index ? `baseline${index + 1}` : "baseline");

/** @param {number} block */
function lastOfBlock(block) {
  const full = (Math.floor(blockStarts[block] / blockFrames) + 1) * blockFrames;
  return Math.min(full, blockStarts[block + 1] ?? full, (data.graph?.last ?? 0) + 1) - 1;
}

/**
 * Takes what `--range` does, but for times.
 * @param {string | undefined} text
 * @returns {Range | null}
 */
export function rangeOf(text) {
  const [, start, dash, end] =
    /^(\d+|baseline\d*)?(-|–|to)?(\d+|baseline\d*)?$/.exec(text?.replace(/[\s,]/g, "") ?? "") ?? [];
  if (!data.graph || !(start || end) || (start && end && !dash)) return null;
  /** @type {(word: string, isEnd: boolean) => number} */
  const edge = (word, isEnd) =>
    word.startsWith("baseline") ? data.baselines[Number(word.slice(8) || 1) - 1] - Number(isEnd) : Number(word);
  const low = Math.max(start ? edge(start, false) : 0, data.graph.first);
  const high = Math.min(end ? edge(end, true) : dash ? data.graph.last : low, data.graph.last);
  let from = bisect(blockStarts, low);
  if (from > 0 && lastOfBlock(from - 1) >= low) from--;
  const to = bisect(blockStarts, high + 1);
  if (!(low <= high && from < to) || (!dash && Number(start) < low)) return null;
  const [first, last] = [Math.max(blockStarts[from], data.graph.first), lastOfBlock(to - 1)];
  const frames = sumsOf(0, { from, to })?.samples ?? 0;
  return { first, last, from, to, frames, isWidened: first < low || last > high };
}

/** None for the whole run, or one, or two that are set side by side. */
export function chosenRanges() {
  const [range, versus] = [place.range, place.versus].map(rangeOf);
  return range ? (versus ? [range, versus] : [range]) : [];
}

/** @param {{ first: number, last: number }} range */
export const rangeTitle = ({ first, last }) =>
  first === last ? `${Noun} ${count(first)}` : `${Noun}s ${count(first)} to ${count(last)}`;

/** @param {{ first: number, last: number }} range */
export const rangeFlag = ({ first, last }) => `${first}-${last}`;

/** What the figures on the page cover, in a few words. */
export function coverage() {
  const titles = chosenRanges().map(rangeTitle);
  if (titles.length === 2) return `A: ${titles[0].toLowerCase()}; B: ${titles[1].toLowerCase()}`;
  return titles[0] ?? (data.graph ? rangeTitle(data.graph) : `All ${noun}s`);
}
