// The run that the page was made from.

import { $ } from "./dom.js";
import { capitalized } from "./units.js";

/** @type {import("./types.js").Data} */
export const data = JSON.parse($("#data").textContent ?? "");

/** What the run is cut into, within a sentence and at its start. */
export const [noun, Noun] = [data.noun, capitalized(data.noun)];

/** The numbers of the frames that have a timeline, in order. */
export const kept = Object.keys(data.timelines.frames)
  .map(Number)
  .sort((one, other) => one - other);

/** The words that make a command read the same frames. The recording's name may be private. */
export const file = data.frame_end ? `FILE --frame-end ${data.frame_end}` : "FILE";
