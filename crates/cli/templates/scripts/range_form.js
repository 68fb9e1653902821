// Choosing ranges without a pointer: by their numbers, or by baselines.

import { $, fill, input } from "./dom.js";
import { go, link, onPlace, place } from "./place.js";
import { baselineName, rangeFlag, rangeOf } from "./ranges.js";
import { data, noun } from "./run.js";

/** @import { Points } from "./types.js" */

const BASELINES_OFFERED = 6;

/** The second range is being chosen, or has been. */
export const isComparing = () => place.versus != null;

/** Links that set the stretch before each baseline beside that after it. */
function baselineLinks() {
  return data.baselines.slice(0, BASELINES_OFFERED).map((_, index) => {
    const [name, next] = [baselineName(index), index + 1 < data.baselines.length ? baselineName(index + 1) : ""];
    const [range, versus] = [`${index ? baselineName(index - 1) : 0}-${name}`, `${name}-${next}`];
    return rangeOf(range) && rangeOf(versus) && link({ range, versus }, `Before and after ${name}`);
  });
}

/** @param {Points} points */
export function showRangeForm({ first, last }) {
  const [range, versus, toggle] = [input("#range"), input("#versus"), $("#compare")];
  range.placeholder = `${first}-${last}`;
  range.onchange = () => go({ range: range.value.trim() || undefined });
  versus.onchange = () => go({ versus: versus.value.trim() });
  toggle.onclick = () => go({ versus: isComparing() ? undefined : "" });
  fill($("#baselines"), baselineLinks());

  onPlace(["range", "versus"], () => {
    [range.value, versus.value] = [place.range ?? "", place.versus ?? ""];
    $("#versus-label").hidden = !isComparing();
    $("#range-label span").textContent = isComparing() ? "A" : "Range";
    toggle.setAttribute("aria-pressed", String(isComparing()));
    const wrong = [range, versus].filter((box) => box.value && !rangeOf(box.value));
    for (const box of [range, versus]) box.setAttribute("aria-invalid", String(wrong.includes(box)));
    const example = rangeFlag({ first, last: Math.floor((first + last) / 2) });
    const missing = [place.range, place.versus].findIndex((text) => !text);
    $("#range-status").textContent = wrong.length
      ? `That names none of the page's ${noun}s, ${first} to ${last}. Write a range such as ${example}.`
      : isComparing() && missing >= 0
        ? `Drag over the graph to choose ${"AB"[missing]}, or type its ${noun}s.`
        : "";
  });
}
