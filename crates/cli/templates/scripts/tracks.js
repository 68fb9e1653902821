// A frame's bars, sorted into tracks and lanes, and the ways from one bar to another.

import { sections } from "./rows.js";
import { data, noun } from "./run.js";
import { highest } from "./scales.js";

/** @import { Row } from "./rows.js" */
/** @import { Color, FrameData, Label } from "./types.js" */

/**
 * @typedef {object} Bar
 * @property {Label["kind"]} kind
 * @property {string} name
 * @property {Color | null | undefined} color
 * @property {Row | undefined} row
 * @property {Track} track
 * @property {string[]} path
 * @property {Bar | undefined} parent On the same track.
 * @property {Bar[]} children
 * @property {number} begin From the frame's start.
 * @property {number} length
 * @property {number | undefined} more A submit's time until its work began, a compile's length, or earlier work's frame.
 * @property {number} lane
 */

/** @typedef {FrameData["tracks"][number] & { bars: Bar[], roots: Bar[], lanes: number }} Track */

/**
 * The queues first, then the GPU's idle time and earlier work, the threads by their work, and the allocations.
 * @param {FrameData} frame
 * @returns {Track[]}
 */
export function tracksOf(frame) {
  /** @type {Track[]} */
  const tracks = frame.tracks.map((track) => ({ ...track, bars: [], roots: [], lanes: 0 }));
  /** @type {Bar[]} */
  const bars = [];
  for (const [labelIndex, trackIndex, parentIndex, begin, length, more] of frame.bars) {
    const [label, track, above] = [data.timelines.labels[labelIndex], tracks[trackIndex], bars[parentIndex]];
    const row = sections.rows[label.row ?? -1];
    const name = label.kind === "earlier" ? `${noun} ${more}` : (label.name ?? row.name);
    const path = row?.path ?? [...(above?.path ?? []), name];
    const parent = above?.track === track ? above : undefined;
    const place = { track, parent, children: [], begin: begin - frame.start, length, lane: 0 };
    bars.push({ kind: label.kind, name, color: label.color ?? row?.color, row, path, more, ...place });
  }
  for (const bar of bars.sort((one, other) => one.begin - other.begin)) {
    bar.track.bars.push(bar);
    (bar.parent?.children ?? bar.track.roots).push(bar);
  }
  for (const track of tracks) {
    /** @type {number[]} */
    const ends = [];
    // Each goes in the first lane below its parent that has room.
    for (const bar of track.bars) {
      bar.lane = (bar.parent?.lane ?? -1) + 1;
      while (ends[bar.lane] > bar.begin) bar.lane++;
      ends[bar.lane] = bar.begin + bar.length;
    }
    track.lanes = ends.length;
  }
  /** @param {Track} track */
  const order = (track) =>
    ["GPU", "CPU", "Memory"].indexOf(track.side) + (["idle", "earlier"].includes(track.roots[0]?.kind) ? 0.5 : 0);
  return tracks.sort((one, other) => order(one) - order(other) || (other.work ?? 0) - (one.work ?? 0));
}

/** @param {Bar} bar */
export const siblingsOf = (bar) => bar.parent?.children ?? bar.track.roots;

/**
 * The longest of the bars that are nested in it or, if there are none, the nearest on the next track.
 * @param {Bar} bar
 * @param {Track[]} tracks
 */
export const barBelow = (bar, tracks) => highest(bar.children, (child) => child.length) ?? barOnTrack(bar, tracks, 1);

/**
 * Its parent, or else the nearest on the track before.
 * @param {Bar} bar
 * @param {Track[]} tracks
 */
export const barAbove = (bar, tracks) => bar.parent ?? barOnTrack(bar, tracks, -1);

/** @type {(bar: Bar, tracks: Track[], by: number) => Bar | undefined} */
export function barOnTrack(bar, tracks, by) {
  const filled = tracks.filter((track) => track.roots.length);
  const roots = filled[filled.indexOf(bar.track) + by]?.roots ?? [];
  return highest(roots, (other) => -Math.max(other.begin - bar.begin, bar.begin - other.begin - other.length, 0));
}
