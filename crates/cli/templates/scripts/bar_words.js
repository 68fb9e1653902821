// What a bar of the timeline is, in a sentence.

import { html, nameText, pathText } from "./dom.js";
import { link } from "./place.js";
import { trees } from "./rows.js";
import { noun } from "./run.js";
import { capitalized, signedTime, time } from "./units.js";

/** @import { Bar } from "./tracks.js" */

/** @param {Bar} bar */
function usualWords({ row, track }) {
  // A median over unlike steps says nothing of one of them.
  const kinds = trees.filter((tree) => tree.id.startsWith("kind") && tree.rows.some(({ id }) => id === row?.id));
  if (!row || kinds.length > 1) return "";
  const isOnGpu = track.side === "GPU";
  const usual = row.call_medians ? row.call_medians[Number(isOnGpu)] : row.whole_run[isOnGpu ? "gpu" : "cpu"]?.p50;
  return usual == null ? "" : ` The median for one call in the run is ${time(usual)}.`;
}

/** @param {Bar} bar */
export function barWords(bar) {
  const { name, begin, length, more } = bar;
  const from = `from ${begin < 0 ? signedTime(begin) : time(begin)}`;
  const path = () => html("b", {}, pathText(bar.path));
  const where = bar.track.side === "GPU" ? "on the GPU" : "on its thread";
  const words = {
    call: () => [path(), ` took ${time(length)} ${where}, ${from}.`, usualWords(bar)],
    wait: () => [path(), ` held its thread for ${time(length)}, ${from}.`, usualWords(bar)],
    idle: () => [`The GPU was idle for ${time(length)}, ${from}: ${name}.`],
    earlier: () => [`For ${time(length)} the GPU was still on `, link({ frame: String(more) }, name), "."],
    outside: () => [`The GPU spent ${time(length)} of the ${noun} outside all sections, ${from}.`],
    submit: () => [
      `A submit took ${time(length)}, ${from}.`,
      more != null && ` The GPU began its work ${time(more)} after that start.`,
    ],
    compile: () => [
      "Compiling ",
      html("b", {}, nameText(name)),
      ` took ${time(more)}`,
      more === length ? `, ${from}.` : `, of which ${time(length)} were in this ${noun}.`,
    ],
    allocation: () => [`${capitalized(name)}, ${from}.`],
  };
  const row = bar.row && [" ", link({ row: bar.row.id }, "Show its row"), " ", html("small", {}, bar.row.about)];
  return [...words[bar.kind](), ...(row ?? [])];
}

/**
 * A narrow bar has no room for the word that most of the layer's names start with.
 * @param {Bar} bar
 */
export const barTitle = ({ kind, name }) =>
  kind === "compile" ? ["compile ", nameText(name)] : [nameText(name.replace(/^(dispatch|pass) (?=.)/, ""))];
