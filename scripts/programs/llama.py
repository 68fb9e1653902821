"""llama.cpp, with a small model of random weights."""

import json
import re
import statistics

from descriptions import check_shapes
from running import PROGRAMS, Json, Run, assert_near, compare, execute, from_conda, from_pypi, profile, python, rate, rows

TOKENS, REPEATS = 16, 2


def bench(*flags: str) -> list[str]:
    model = PROGRAMS / "model.gguf"
    if not model.exists():
        from_pypi("gguf")
        execute(python("model.py", str(model)))
    program = from_conda("llama.cpp", "bin/llama-bench")
    return [str(program), "-m", str(model), "-t", "1", "-o", "jsonl", *flags]


def run_model(name: str, **variables: str) -> Run:
    words = bench("-p", "32", "-n", str(TOKENS), "-r", str(REPEATS))
    return profile(name, words, GGML_VK_VISIBLE_DEVICES="0", **variables)


def check_steps(run: Run) -> Json:
    """Gives the kind of steps that make a token."""
    results = [json.loads(line) for line in run.output.splitlines() if line.startswith("{")]
    kinds = {kind["steps"]: kind for kind in run.report["step_kinds"]}
    # Before each test it runs one step that it doesn't time, and which is warm-up if it was slow.
    assert REPEATS in kinds or REPEATS + 1 in kinds, f"the prompt is not apart: {list(kinds)}"
    token: Json = kinds[max(kinds)]
    assert abs(token["steps"] - TOKENS * REPEATS) <= 2, f"{token['steps']} steps make a token"
    theirs = TOKENS * 1e9 / statistics.mean(results[-1]["samples_ns"])
    assert_near(rate(token["interval"]), theirs, 0.03, "tokens a second")
    assert run.report["frame"]["bound"] == "gpu"
    return token


def try_llama() -> None:
    run = run_model("llama")
    check_steps(run)
    assert "GGML_VK_DEBUG_MARKERS=1" in run.text


def try_llama_with_names() -> None:
    run = run_model("llama-named", GGML_VK_DEBUG_MARKERS="1")
    token = check_steps(run)
    assert run.report["frame"]["ends_at"] == "label"
    assert any("mul_mat" in row["name"].lower() for row in rows(token["sections"]))
    assert "mul_mat" in run.text.lower()


def try_llama_kernels() -> None:
    """Its own logger times each operation, and prints the sums of each step."""
    switches = {"GGML_VK_DEBUG_MARKERS": "1", "GGML_VK_PERF_LOGGER": "1"}
    words = bench("-p", "0", "-n", str(TOKENS), "-r", str(REPEATS))
    run = profile("llama-kernels", words, GGML_VK_VISIBLE_DEVICES="0", **switches)
    last = run.json()["frames"] - 1
    tokens = run.json("--range", f"{last - TOKENS + 1}-{last}")
    result = next(json.loads(line) for line in run.output.splitlines() if line.startswith("{"))
    assert_near(rate(tokens["frame"]["interval"]), TOKENS * 1e9 / result["samples_ns"][-1], 0.03, "tokens a second")
    logged = run.output.split("Vulkan Timings:")[-TOKENS:]
    # Medians, as a pause of the machine between its timestamp and ours can outweigh a small kernel.
    for operation, kernel in (("MUL_MAT_VEC q4_0", "mul_mat_vec_q4_0"), ("SOFT_MAX", "soft_max")):
        theirs = [sum(map(float, re.findall(rf"{operation}.* = ([\d.e+]+) us", step))) for step in logged]
        steps = [run.json("--range", str(step))["sections"] for step in range(last - TOKENS + 1, last + 1)]
        ours = [sum(row["gpu"]["total_ns"] for row in rows(step) if kernel in row["name"]) for step in steps]
        ratio = statistics.median(own / 1000 / other for own, other in zip(ours, theirs))
        assert_near(ratio, 1, 0.1, f"{operation}, as a part of the logged time")
    check_shapes(run, TOKENS)


def try_compared_llama() -> None:
    """Larger batches make fewer and longer steps, and less work in all."""
    commands = [bench("-p", "64", "-n", "0", "-r", "2", "-ub", size) for size in ("16", "64")]
    comparison = compare("llama-compared", commands, GGML_VK_VISIBLE_DEVICES="0")
    print(f"  GPU work: {comparison['total_gpu']['ratio']} in {comparison['rounds']} rounds")
    assert comparison["total_gpu"]["verdict"] == "faster"
    assert comparison["frame_gpu"]["ratio"] is None, "a step has a verdict"
