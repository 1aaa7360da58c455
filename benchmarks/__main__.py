"""Runs each benchmark in a process of its own: `python -m benchmarks [NAME ...]`."""

import subprocess
import sys

from benchmarks.timing import PROJECT

BY_DEFAULT = (
    "fk",
    "kinematics",
    "loading",
    "onboarding",
    "ik",
    "collision",
    "contacts",
    "tracking",
    "trajectory",
    "rendering",
    "viewer",
    "streaming",
    "services",
)
ON_REQUEST = ("ik_sweep", "large_models", "soak")


def main():
    names = sys.argv[1:] or BY_DEFAULT
    if unknown := set(names) - {*BY_DEFAULT, *ON_REQUEST}:
        sys.exit(f"error: no benchmark {', '.join(unknown)}; there are {', '.join(BY_DEFAULT + ON_REQUEST)}")
    failed = []
    for name in names:
        print(f"\n==== {name} ====", flush=True)
        if subprocess.run([sys.executable, "-m", f"benchmarks.{name}"], cwd=PROJECT).returncode:
            failed.append(name)
    if failed:
        sys.exit(f"error: did not finish: {', '.join(failed)}")


if __name__ == "__main__":
    main()
