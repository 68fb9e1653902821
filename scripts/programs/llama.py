"""llama.cpp, with a small model of random weights."""

import json
import re
import statistics

from running import PROGRAMS, Json, Run, assert_near, execute, from_conda, from_pypi, profile, python, rate, rows

TOKENS, REPEATS = 16, 2


def bench(*flags: str) -> list[str]:
    model = PROGRAMS / "small.gguf"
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
    for result, steps, what in zip(results, (REPEATS, TOKENS * REPEATS), ("prompt", "token")):
        found = [kind for count, kind in kinds.items() if abs(count - steps) <= 1 + steps // 16]
        assert found, f"no kind has about {steps} steps: {list(kinds)}"
        kind = max(found, key=lambda kind: int(kind["interval"]["total_ns"]))
        if what == "token":
            theirs = TOKENS * 1e9 / statistics.mean(result["samples_ns"])
            assert_near(rate(kind["interval"]), theirs, 0.03, "tokens a second")
    assert run.report["frame"]["bound"] == "gpu"
    return kind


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
