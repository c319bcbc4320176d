"""Time every algorithm, index family and tool beside its fastest peer. It needs an idle machine."""

import argparse
import subprocess
import sys
from pathlib import Path


def main(rscript):
    in_r = ["--rscript", rscript] if rscript else []
    scripts = [
        ["study.py"],
        ["algorithms.py"],
        ["pairs.py"],
        ["metrics.py"],
        ["many_points.py"],
        ["sparse_memory.py"],
        ["indices.py", *in_r],
        ["interfaces.py"],
        ["first_call.py"],
        ["diagnose.py", "speed"],
        ["reading.py"],
        ["choose_k.py", "--defaults"],
        ["advise.py", "speed"],
        ["calibrate.py", "--cost"],
        ["million.py", *in_r],
        ["scaling.py"],
        ["stores.py"],
    ]
    if rscript:
        scripts += [["choose_k.py", *in_r], ["consensus.py", "speed", *in_r]]
    else:
        print("Without --rscript, the peers in R are left out.")
    for name, *arguments in scripts:
        print(f"\n## {name}", flush=True)
        subprocess.run([sys.executable, Path(__file__).with_name(name), *arguments], check=True)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rscript", help="an Rscript that has the packages in docs/benchmarks.md")
    main(**vars(parser.parse_args()))
