"""What a reader must be able to tell from the lines under the rows."""

import re
import statistics
from collections import defaultdict

from running import Run, assert_near, rows


def check_deferred_passes(run: Run) -> None:
    kinds = {
        "shadow": r"512x512, depth only, cleared.*; \d+ draws",
        "geometry": r"320x240, 2 colors \+ depth.*; \d\d+ draws, \d+ k vertices",
        "lighting": r"B10G11R11\S+ \+ B10G11R11.*\n  320x240, 2 colors \+ depth",
        "post": r"SFLOAT #\w{6} .*\n  512x512, color, .*full-screen",
    }
    for kind, pattern in kinds.items():
        assert re.search(pattern, run.text), f"the {kind} pass is not told:\n{run.text}"


def check_clears(run: Run) -> None:
    assert run.text.count("only a clear") == 2, run.text


def check_shapes(run: Run, tokens: int) -> None:
    """llama.cpp's logger has a line for each shape. Its kernel is given k in word 0, and m in word 3."""
    ratios: dict[tuple[int, int], list[float]] = defaultdict(list)
    first = run.json()["frames"] - tokens
    for step, logged in enumerate(run.output.split("Vulkan Timings:")[-tokens:], first):
        theirs: dict[tuple[int, int], list[float]] = defaultdict(lambda: [0, 0])
        for m, k, calls, micros in re.findall(r"q4_0 m=(\d+) n=1 k=(\d+): (\d+) x .* = ([\d.e+]+) us", logged):
            theirs[int(m), int(k)][0] += int(calls)
            theirs[int(m), int(k)][1] += float(micros)

        ours: dict[tuple[int, int], list[float]] = defaultdict(lambda: [0, 0])
        for row in rows(run.json("--by", "shape", "--range", str(step))["sections"]):
            if row["subject"] and "mul_mat_vec_q4_0" in row["name"]:
                words = {it["word"]: it["value"] for it in row["subject"]["push_constants"]}
                ours[words[3], words[0]][0] += round(row["calls"])
                ours[words[3], words[0]][1] += row["gpu"]["total_ns"] / 1000

        assert len(theirs) == 4 and ours.keys() == theirs.keys(), (ours, theirs)
        for shape, (calls, micros) in theirs.items():
            assert ours[shape][0] == calls, (ours, theirs)
            ratios[shape].append(ours[shape][1] / micros)
    for (m, k), parts in ratios.items():
        # The logger's time holds its own closing timestamp. After a step's last kernel, which has this
        # shape, that is in none of our rows, and on a quick machine it takes a fifth of that kernel's time.
        tolerance = 0.3 if m == 512 else 0.2
        assert_near(statistics.median(parts), 1, tolerance, f"m={m} k={k}, as a part of the logged time")
