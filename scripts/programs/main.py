"""Tries the programs whose names start with an argument, or all. scripts/try-programs runs it."""

import sys
import time
import traceback

import counts
import games
import llama
import scripts

TRIALS = {
    name.removeprefix("try_"): trial
    for module in (llama, games, scripts, counts)
    for name, trial in vars(module).items()
    if name.startswith("try_")
}


def main() -> None:
    for start in sys.argv[1:]:
        if not any(name.startswith(start) for name in TRIALS):
            sys.exit(f"no program's name starts with {start!r}; there are {', '.join(TRIALS)}")
    failed = []
    for name, trial in TRIALS.items():
        if name.startswith(tuple(sys.argv[1:]) or ""):
            print(name, flush=True)
            start_time = time.monotonic()
            try:
                trial()
            except AssertionError:
                traceback.print_exc()
                failed.append(name)
            print(f"  {time.monotonic() - start_time:.0f} s", flush=True)
    if failed:
        sys.exit(f"FAILED: {', '.join(failed)}")


main()
