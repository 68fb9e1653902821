"""Installing programs, running them under the layer, and reading what it says of them."""

import json
import os
import platform
import shlex
import subprocess
import sys
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

HERE = Path(__file__).resolve().parent
PROGRAMS = Path(os.environ["PROGRAMS"])
RUNS = PROGRAMS / "runs"
PYTHON = PROGRAMS / "python"
COMMAND = os.environ["ASH_PROFILER"]

Json = dict[str, Any]


def from_debian(*packages: str) -> None:
    script = 'source "$0" && need "$1" "$@"'
    subprocess.run(["bash", "-c", script, str(HERE.parent / "packages.sh"), *packages], check=True)


def from_conda(package: str, program: str) -> Path:
    """Gives the path of `program`, which is within the package."""
    prefix = PROGRAMS / package
    if not (prefix / program).exists():
        create = ["micromamba", "create", "--quiet", "--yes", "-c", "conda-forge"]
        subprocess.run([*create, "--prefix", str(prefix), package], check=True)
    return prefix / program


def from_pypi(package: str) -> None:
    if not (PYTHON / package).exists():
        install = [sys.executable, "-m", "pip", "install", "--quiet", "--upgrade"]
        subprocess.run([*install, "--target", str(PYTHON), package], check=True)


def python(script: str, *arguments: str) -> list[str]:
    return [sys.executable, "-B", str(HERE / "jobs" / script), *arguments]


def execute(words: list[str], **variables: str) -> str:
    """Gives all that it prints. It gets a home of its own, so that it changes no user's settings."""
    driver = from_conda("mesa-lavapipe", f"share/vulkan/icd.d/lvp_icd.{platform.machine()}.json")
    home = PROGRAMS / "home"
    for folder in (RUNS, home):
        folder.mkdir(parents=True, exist_ok=True)
    inherited = {name: value for name, value in os.environ.items() if not name.startswith("XDG_")}
    environment = inherited | variables | {
        "HOME": str(home),
        "XDG_RUNTIME_DIR": str(home),
        "PYTHONPATH": str(PYTHON),
        "VK_ICD_FILENAMES": str(driver),
        "LD_LIBRARY_PATH": str(driver.parents[3] / "lib"),
    }
    done = subprocess.run(
        words, env=environment, cwd=RUNS, stdout=subprocess.PIPE, stderr=subprocess.STDOUT,
        text=True, errors="replace", timeout=900, check=False,
    )
    assert done.returncode == 0, f"{words} ended with {done.returncode}:\n{done.stdout[-4000:]}"
    return done.stdout


@dataclass
class Run:
    recording: Path
    output: str
    """What the program printed."""
    text: str
    report: Json
    """Both are without the warm-up."""

    def show(self, *flags: str) -> str:
        words = [COMMAND, "show", str(self.recording), *flags]
        return subprocess.run(words, stdout=subprocess.PIPE, text=True, check=True).stdout

    def json(self, *flags: str) -> Json:
        report: Json = json.loads(self.show("--json", *flags))
        return report


def profile(name: str, words: list[str], *flags: str, **variables: str) -> Run:
    recording = RUNS / f"{name}.ashprof"
    recording.unlink(missing_ok=True)
    output = execute([COMMAND, "run", "-q", "-o", str(recording), *flags, "--", *words], **variables)
    run = Run(recording, output, "", {})
    run.text, run.report = run.show(), run.json("--skip", "auto")
    recording.with_suffix(".txt").write_text(run.text)
    recording.with_suffix(".log").write_text(output)
    check_any_report(run)
    return run


def compare(name: str, commands: list[list[str]], *flags: str, **variables: str) -> Json:
    words = [COMMAND, "compare", "--json", *flags, *map(shlex.join, commands)]
    # Warnings come before the JSON.
    output = execute(words, **variables)
    (RUNS / f"{name}.log").write_text(output)
    comparison: Json = json.loads(output[output.index("{\n") :])
    return comparison


def check_any_report(run: Run) -> None:
    frame = run.report["frame"]
    assert len(run.text.splitlines()) <= (70 if run.report["shaders"] else 60), "it does not fit a screen"
    for word in ("wait_section", "max_depth", "end_frame"):
        assert word not in run.text, f"it advises {word}"
    if frame["ends_at"] not in ("present", "marker"):
        assert "fps" not in run.text and "vsync" not in run.text, "it speaks of graphics"
    covered = {frame[time]["samples"] for time in ("interval", "gpu", "gpu_idle")}
    # Counting takes the times from a few.
    assert covered == {frame["interval"]["samples"] if run.report["shaders"] else run.report["frames"]}, f"its head covers {covered} frames"
    work_and_idle = frame["gpu_all_queues"]["total_ns"] + frame["gpu_idle"]["total_ns"]
    assert_near(work_and_idle, frame["interval"]["total_ns"], 0.1, "the GPU's work and idle time")


def assert_near(ours: float, theirs: float, tolerance: float, what: str) -> None:
    print(f"  {what}: {ours:.4g} against {theirs:.4g}, {ours / theirs - 1:+.1%}")
    assert abs(ours / theirs - 1) <= tolerance, f"{what} is not within {tolerance:.0%}"


def rows(sections: list[Json]) -> Iterator[Json]:
    for section in sections:
        yield section
        yield from rows(section["children"])


def rate(interval: Json) -> float:
    return 1e9 / float(interval["mean_ns"])
