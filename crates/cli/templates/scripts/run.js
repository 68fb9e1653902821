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

/** The words that make a command read the same frames. A name that a shell would take apart is left out. */
export const file =
  (/^[\w.][\w.+-]*$/.test(data.file) ? data.file : "FILE") + (data.frame_end ? ` --frame-end ${data.frame_end}` : "");
