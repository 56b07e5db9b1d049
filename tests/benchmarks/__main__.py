"""Run the benchmarks in turn, each in a process of its own. `make bench` calls this."""

import argparse
import subprocess
import sys
from pathlib import Path

from tests.benchmarks.trials import TRIALS


def read_benchmarks():
    """The source of each module that can be run, by its name."""
    modules = sorted(Path(__file__).parent.glob("[a-z]*.py"))
    sources = {path.stem: path.read_text(encoding="utf-8") for path in modules}
    return {name: text for name, text in sources.items() if '__name__ == "__main__"' in text}


def known_names():
    return [*read_benchmarks(), *TRIALS]


def main() -> int:
    sources, names = read_benchmarks(), known_names()
    parser = argparse.ArgumentParser(prog="python -m tests.benchmarks", description=__doc__)
    parser.add_argument("names", nargs="*", help=f"of: {', '.join(names)} (default: all)")
    parser.add_argument("--data", metavar="DIR", help="the folder that holds the data sets")
    parser.add_argument("--seeds", help="how many runs of each simulation that takes it")
    arguments = parser.parse_args()
    if unknown := set(arguments.names) - set(names):
        parser.error(f"there is no {', '.join(unknown)}; choose from {', '.join(names)}")

    failed = []
    for name in arguments.names or sources:
        print(f"\n== {name}", flush=True)
        module, *named = ("trials", name) if name in TRIALS else (name,)
        command = [sys.executable, "-m", f"tests.benchmarks.{module}", *named]
        if arguments.seeds and (module in ("guides", "trials") or '"--seeds"' in sources[module]):
            command += ["--seeds", arguments.seeds]
        if '"--data"' in sources[module]:
            if not arguments.data:
                print("Skipped: it needs DATA=dir.")
                continue
            command += ["--data", arguments.data]
        if subprocess.run(command).returncode:
            failed.append(name)
    if failed:
        print(f"\nFailed: {', '.join(failed)}")
    return bool(failed)


if __name__ == "__main__":
    sys.exit(main())
