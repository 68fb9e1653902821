"""`run --count` changes nothing in real programs, and finds the work that they are known to do."""

import json
import re

from llama import bench
from running import RUNS, Json, Run, execute, from_conda, from_pypi, profile, python, rows

LLAMA = {"GGML_VK_VISIBLE_DEVICES": "0"}


def count_unchanged(name: str, words: list[str], result: str, **variables: str) -> Run:
    """`result` is a pattern for what it computes. The validation layer runs spirv-val on each twin."""
    layer = from_conda("vulkan-validation-layers", "share/vulkan/explicit_layer.d/VkLayer_khronos_validation.json")
    manifest = json.loads(layer.read_text())
    manifest["layer"]["library_path"] = str(layer.parents[3] / "lib/libVkLayer_khronos_validation.so")
    folder = RUNS / "validation"
    folder.mkdir(parents=True, exist_ok=True)
    (folder / layer.name).write_text(json.dumps(manifest))
    variables |= {
        "VK_LAYER_PATH": str(folder),
        "VK_INSTANCE_LAYERS": "VK_LAYER_KHRONOS_validation",
        "VK_KHRONOS_VALIDATION_VALIDATE_SYNC": "true",
        "VK_KHRONOS_VALIDATION_CHECK_SHADERS_CACHING": "false",
    }
    alone, run = execute(words, **variables), profile(f"{name}-counted", words, "--count", **variables)
    results = [re.findall(result, output) for output in (alone, run.output)]
    assert results[0] and results[0] == results[1], results
    messages = [set(re.findall(r"VUID-[\w-]+|SYNC-[\w-]+", output)) for output in (alone, run.output)]
    assert messages[1] <= messages[0], messages[1] - messages[0]
    whole = run.json()
    assert not whole["lost"]["not_counted"] and whole["shaders"], run.text
    print(f"  {len(whole['shaders'])} kernels, the same {results[0][0]!r}, {len(messages[0])} kinds of messages")
    return run


def count_job(package: str, script: str, **variables: str) -> list[Json]:
    from_pypi(package)
    kernels: list[Json] = count_unchanged(package, python(script, "10"), r"result: \d+", **variables).report["shaders"]
    return kernels


def try_counted_wgpu() -> None:
    kernels = {kernel["name"].split()[-1]: kernel for kernel in count_job("wgpu", "products.py")}
    assert [kernels[name]["flops"] for name in ("naive", "tiled")] == [2 * 128**3] * 2
    assert [kernels[name]["bytes_loaded"] for name in ("naive", "tiled")] == [8 * 128**3, 128**3]
    assert max(kernels["naive"]["lines"], key=lambda line: line["flops"])["line"] == 9


def try_counted_slangpy() -> None:
    first = max(count_job("slangpy", "two_kernels.py"), key=lambda kernel: int(kernel["flops"]))
    assert (first["flops"], first["loops"][0]["trips"]) == (400 << 16, 200)
    assert max(first["lines"], key=lambda line: line["flops"])["line"] == 6


def try_counted_taichi() -> None:
    kernels = count_job("taichi", "particles.py", TI_SKIP_VERSION_CHECK="ON")
    assert any(loop["trips"] == 1024 for kernel in kernels for loop in kernel["loops"])


def try_counted_llama_result() -> None:
    program, _, model, *_ = bench()
    text = RUNS / "text.txt"
    text.write_text("The quick brown fox jumps over the lazy dog. " * 4)
    perplexity = [program.replace("bench", "perplexity"), "-m", model, "-f", str(text), "-c", "64", "-b", "64", "-t", "1"]
    count_unchanged("llama-perplexity", perplexity, r"PPL = .*", **LLAMA)
    tokens = [program.replace("bench", "completion"), "-m", model, "-p", "fox", "-n", "16", "-t", "1", "--temp", "0"]
    count_unchanged("llama-tokens", tokens, r"fox.{16,}", **LLAMA)


def try_counted_llama_flops() -> None:
    """Both kinds of products are given m, n and k in their push constants."""
    run = profile("llama-counted", bench("-p", "32", "-n", "4", "-r", "1"), "--count", GGML_VK_DEBUG_MARKERS="1", **LLAMA)
    extras = {}
    for row in rows(run.json("--by", "shape")["sections"]):
        if row["subject"] and re.search("mul_mat_vec_q4_0|matmul_q4_0", row["name"]):
            words = {it["word"]: it["value"] for it in row["subject"]["push_constants"]}
            m, n, k = (words[3], 1, words[0]) if "vec" in row["name"] else (words[0], words[1], words[2])
            extras[m, n, k] = round((row["facts"]["flops"] / row["calls"] - 2 * m * n * k) / (m * k), 2)
    print(f"  flops for a weight beyond those needed, by m, n and k: {extras}")
    # Unpacking a weight takes a subtraction, and in a prompt a product too. The rest scales and adds up.
    assert len(extras) >= 7 and all(0 <= extra - min(n, 2) < 0.2 for (_, n, _), extra in extras.items())


def try_counted_llama_speed() -> None:
    """Its own clock covers the tokens with counted calls too, but not the first, which has the compiles."""
    run = profile("llama-speed", bench("-p", "0", "-n", "32", "-r", "1"), "--count", **LLAMA)
    result = next(json.loads(line) for line in run.output.splitlines() if line.startswith("{"))
    last = run.json()["frames"] - 1
    uncounted = run.json("--range", f"{last - 31}-{last}")["frame"]["interval"]
    ratio = result["avg_ns"] / 32 / uncounted["mean_ns"]
    print(f"  all its tokens, against those with no counted call: {ratio:.2f}")
    assert uncounted["samples"] < 32 and ratio <= 1.25
