// The counted kernels come with the page. The address holds which one is open.

import { $, all, set } from "./dom.js";
import { go, link, onLead, onPlace, place } from "./place.js";

const kernels = /** @type {HTMLDetailsElement[]} */ (all("#kernels details"));

/** @param {string} name That of a row. */
export function linkToKernel(name) {
  const index = kernels.findIndex((kernel) => kernel.dataset.name === name);
  return index >= 0 && link({ kernel: String(index + 1) }, "Show its counts and lines");
}

export function showKernels() {
  kernels.forEach((kernel, index) => {
    $("summary", kernel).onclick = (event) => {
      event.preventDefault();
      go({ kernel: kernel.open ? undefined : String(index + 1) });
      $("summary", kernel).scrollIntoView({ block: "nearest" });
    };
  });
  onPlace(["kernel"], () => {
    for (const [index, kernel] of kernels.entries()) kernel.open = place.kernel === String(index + 1);
    for (const dot of all(".dot")) set(dot, { "aria-current": dot.getAttribute("href") === `#kernel=${place.kernel}` });
  });
  onLead((changes) => {
    const summary = changes.kernel != null && $("#kernels [open] summary");
    if (!summary) return;
    summary.focus({ preventScroll: true });
    summary.scrollIntoView();
  });
}
