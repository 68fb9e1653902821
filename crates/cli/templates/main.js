// Builds the parts that the run has data for, and ties them together.

const columns = noun === "step" ? STEP_COLUMNS : COLUMNS;
const sections = $("#sections") && new Tree($("#sections"), data.sections.list, columns);
data.kinds.forEach(([, { list }], index) => list.length && new Tree($(`#kind-${index}`), list, columns));
if ($("#single-shots")) new Tree($("#single-shots"), data.single_shots.list, COLUMNS);
if ($("#graph")) showFrames(data.graph, data.timelines);

function showFrames(points, timelines) {
  const { frames } = timelines;
  const kept = frames.map((frame) => frame.number);
  const graph = new Graph($("#graph"), points, kept, pick);
  // A median over unlike steps says nothing of one of them.
  const usual = (path, side) => (data.kinds.length ? null : sections?.find(path)?.[side]?.p50);
  const timeline = new Timeline($("#timeline"), timelines, usual);
  const input = $("#frame-number");
  const links = document.querySelectorAll("[data-frame]");
  let picked;

  /** Shows the frame with a timeline that is nearest to `wanted`. */
  function pick(wanted) {
    const after = Math.min(bisect(kept, wanted), kept.length - 1);
    picked = wanted - kept[after - 1] < kept[after] - wanted ? after - 1 : after;
    const frame = frames[picked];
    input.value = frame.number;
    const times = [[Noun, frame.interval], ["GPU", frame.gpu], ["CPU", frame.cpu]];
    $("#frame-times").replaceChildren(
      facts(times.map(([name, nanos]) => [name, time(nanos)])),
      frame.number === wanted
        ? ""
        : html("p", {}, `The page has no timeline of ${noun} ${count(wanted)}; this is the nearest.`),
    );
    for (const link of links) link.setAttribute("aria-current", link.dataset.frame === input.value);
    timeline.show(frame);
    graph.mark(frame.number);
  }

  const step = (by) => pick(kept[clamp(picked + by, 0, kept.length - 1)]);
  $("#previous-frame").onclick = () => step(-1);
  $("#next-frame").onclick = () => step(1);
  input.onchange = () => (input.value === "" ? step(0) : pick(Math.round(input.valueAsNumber)));
  onKeys(input, { ArrowDown: () => step(-1), ArrowUp: () => step(1) });
  onKeys(graph.plot, {
    ArrowLeft: (event) => (event.shiftKey ? graph.pan(-1) : step(-1)),
    ArrowRight: (event) => (event.shiftKey ? graph.pan(1) : step(1)),
    Home: () => pick(kept[0]),
    End: () => pick(kept.at(-1)),
  });
  for (const link of links) {
    link.onclick = () => {
      pick(Number(link.dataset.frame));
      $("#timeline").scrollIntoView({ block: "nearest" });
    };
  }
  pick(links.length ? Number(links[0].dataset.frame) : kept[0]);
}
