"""Programs in Python, which are in the folder `jobs`. Each prints its own steps a second last."""

from running import Run, assert_near, from_pypi, profile, python, rate, rows

STEPS = 40


def run_job(package: str, script: str, **variables: str) -> Run:
    """Each job makes a few steps that it doesn't time, and then STEPS that it does."""
    from_pypi(package)
    run = profile(package, python(script, str(STEPS)), **variables)
    whole = run.json()
    # A program may end with a few steps of another kind.
    usual = max(whole["step_kinds"], key=lambda kind: int(kind["steps"]), default=None)
    last = (usual["first"] + usual["steps"] if usual else whole["frames"]) - 1
    timed = run.json("--range", f"{last - STEPS + 1}-{last}")
    theirs = float(run.output.split("steps a second:")[1].split()[0])
    assert_near(rate(timed["frame"]["interval"]), theirs, 0.03, "steps a second")
    return run


def try_pygfx() -> None:
    run_job("pygfx", "pictures.py")


def try_taichi() -> None:
    run_job("taichi", "particles.py", TI_SKIP_VERSION_CHECK="ON")


def try_slangpy() -> None:
    run_job("slangpy", "two_kernels.py")


def try_wgpu() -> None:
    run = run_job("wgpu", "products.py")
    names = " ".join(row["name"] for row in rows(run.report["sections"]))
    assert "naive" in names and "tiled" in names, names
