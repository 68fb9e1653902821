// Builds the parts that the run has data for.

import { showFrames } from "./frames.js";
import { Graph } from "./graph.js";
import { showKernels } from "./kernels.js";
import { followAddress } from "./place.js";
import { showRangeForm } from "./range_form.js";
import { data } from "./run.js";
import { showSections } from "./sections.js";
import { showSummary } from "./summary.js";

if (data.graph) {
  showSummary();
  showRangeForm(data.graph);
  new Graph(data.graph);
  showFrames(data.graph);
}
showKernels();
showSections();
followAddress();
