"""Programs with a window."""

import re

from descriptions import check_clears, check_deferred_passes
from running import PROGRAMS, Run, assert_near, compare, from_debian, profile, rate

ON_ZINK = {"MESA_LOADER_DRIVER_OVERRIDE": "zink", "GALLIUM_DRIVER": "zink", "LIBGL_ALWAYS_SOFTWARE": "1"}


def game(size: str, *flags: str) -> list[str]:
    from_debian("supertuxkart", "libgl1-mesa-dri")
    settings = PROGRAMS / "home/.config/supertuxkart/config-0.10/config.xml"
    settings.parent.mkdir(parents=True, exist_ok=True)
    settings.write_text('<stkconfig version="8"><enable_internet value="2"/></stkconfig>\n')
    words = ["/usr/games/supertuxkart", f"--screensize={size}", "-R", "--track=lighthouse"]
    return [*words, "--numkarts=2", "--seed=1", "--profile-time=3", *flags]


def race(name: str, *flags: str, **variables: str) -> Run:
    run = profile(name, game("320x240", *flags), **variables)
    assert run.report["frame"]["ends_at"] == "present"
    warm_up = run.report["warm_up"]
    assert warm_up["frames"] > 0 and warm_up["compiles"] > 0 and warm_up["uploads"] > 0, warm_up
    assert re.search(r"warm-up: .*\n.*compiles.*uploads.*idle", run.text, re.DOTALL)
    return run


def try_game() -> None:
    race("supertuxkart", "--render-driver=vulkan")


def try_deferred_game() -> None:
    effects = ["--enable-dynamic-lights", "--shadows=512", "--enable-bloom"]
    textures = ["--disable-hd-textures", "--disable-texture-compression"]
    run = race("supertuxkart-deferred", "--render-driver=gl", *effects, *textures, **ON_ZINK)
    check_deferred_passes(run)


def try_opengl() -> None:
    """glmark2 prints its own frame time. The first scene takes the first uses."""
    from_debian("glmark2-x11", "libgl1-mesa-dri")
    seconds = 5
    scenes = ["-b", "build:duration=1", "-b", f"build:duration={seconds}"]
    run = profile("glmark2", ["glmark2", "-s", "320x240", *scenes], **ON_ZINK)
    theirs = 1000 / float(re.findall(r"FrameTime: ([\d.]+) ms", run.output)[-1])
    last = run.json()["frames"] - 1
    scene = run.json("--range", f"{last - int(theirs * seconds) + 2}-{last}")
    assert_near(rate(scene["frame"]["interval"]), theirs, 0.03, "frames a second")


def try_compared_game() -> None:
    """Its passes are named by their sizes, and must be followed through a change of those."""
    commands = [game(size, "--render-driver=vulkan") for size in ("320x240", "640x480")]
    comparison = compare("supertuxkart-compared", commands, "--rounds", "3", "--to-end")
    passes = [row for row in comparison["sections"] if row["path"][-1].startswith("pass")]
    assert not [row["path"] for row in passes if row["verdict"] in ("added", "removed")]
    costliest = max(passes, key=lambda row: int(row["new_ns"]))
    print(f"  {costliest['path']}: {costliest['ratio']}, {costliest['changes']}")
    assert "320x240 → 640x480" in costliest["changes"] and costliest["ratio"]["value"] > 1


def try_direct3d() -> None:
    from_debian("vkd3d-demos")
    run = profile("vkd3d-gears", ["vkd3d-gears"], "--frames", "200")
    assert run.json()["frames"] == 200 and run.report["frame"]["ends_at"] == "present"
    check_clears(run)
