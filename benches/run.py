#!/usr/bin/env python3
"""Reproduces the figures in docs/dev/performance.md, each a ratio from one interleaved run.

It builds the release binary, and installs the other hook managers under target/bench.
"""

import argparse
import os
import re
import shutil
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path

import histories
import shop

PROJECT = Path(__file__).resolve().parent.parent
STORE = PROJECT / "target/bench"
PYTHON_TOOLS = ["prek", "pre-commit"]
NPM_TOOLS = ["husky", "lefthook"]

PRE_COMMIT_JOB = """repos:
  - repo: local
    hooks:
      - {id: noop, name: noop, entry: "true", language: system, pass_filenames: false}
"""
MANAGERS = {
    "none": "true",
    "ralph-git": "ralph-git install",
    "prek": f"echo '{PRE_COMMIT_JOB}' >.pre-commit-config.yaml && prek install",
    "pre-commit": f"echo '{PRE_COMMIT_JOB}' >.pre-commit-config.yaml && pre-commit install",
    "lefthook": "echo 'pre-commit: {commands: {noop: {run: \"true\"}}}' >lefthook.yml && lefthook install",
    "husky": "husky && echo true >.husky/pre-commit",
}


def sh(folder: Path, script: str) -> None:
    done = subprocess.run(
        script, shell=True, cwd=folder, capture_output=True, text=True, check=False
    )
    if done.returncode:
        sys.exit(f"{script}\n{done.stdout}{done.stderr}")


def measure(folder: Path, *command: str, codes: tuple[int, ...] = (0,)) -> float:
    """How long a command takes, in milliseconds."""
    start = time.perf_counter()
    code = subprocess.call(
        command, cwd=folder, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL
    )
    if code not in codes:
        sys.exit(f"{' '.join(command)} exited with {code} in {folder}")
    return 1000 * (time.perf_counter() - start)


def interleave(rounds: int, **cases: Callable[[], float]) -> dict[str, float]:
    """The median time of each case, taking turns, after one round to warm up."""
    turns = [{name: case() for name, case in cases.items()} for _ in range(rounds + 1)][1:]
    return {name: statistics.median(turn[name] for turn in turns) for name in cases}


def row(work: str, beside: str, ours: float, theirs: float) -> None:
    print(f"| {work} | {beside} | {ours / theirs:.2f}× | {ours:.1f} / {theirs:.1f} |", flush=True)


def clone(source: Path, manager: str = "none", fresh: bool = False) -> Path:
    """A working copy with one manager's hooks. `fresh` keeps the files and drops the history."""
    folder = Path(tempfile.mkdtemp(dir=os.environ["HOME"]))
    sh(folder, f"git clone -q '{source}' .")
    if fresh:
        sh(folder, "rm -rf .git && git init -q && git add -A && git commit -qm Start")
    sh(folder, f"{MANAGERS[manager]} && git add -A && git commit -qm Hooks --allow-empty")
    # Until the index is a second younger than the files, git reads them all again.
    sh(folder, "sleep 1 && git update-index -q --really-refresh --force-write-index")
    return folder


def committing(folder: Path, stamped: bool, unstaged: bool = False) -> Callable[[], float]:
    def case() -> float:
        sh(folder, f"echo {time.time_ns()} >change.txt && git add change.txt")
        if unstaged:
            sh(folder, f"echo {time.time_ns()} >>src/part0/file0.txt")
        cost = measure(folder, "git", "commit", "-qm", "Change")
        if stamped:
            sh(folder, "git log -1 --format=%B | grep -q '^Ralph-Gates: noop=pass'")
        return cost

    return case


def commit_cost(files: int, rounds: int) -> None:
    source = histories.build(STORE / f"flat-{files}", histories.flat(files))
    cases = {name: committing(clone(source, name), name == "ralph-git") for name in MANAGERS}
    if files > 1000:
        cases["private"] = committing(clone(source, "ralph-git"), True, unstaged=True)
    times = interleave(rounds, **cases)
    for other in [*PYTHON_TOOLS, *NPM_TOOLS]:
        work = f"Time added to a commit, {files:,} files"
        row(work, other, times["ralph-git"] - times["none"], times[other] - times["none"])
    if "private" in times:
        work = f"A commit with unstaged work, {files:,} files"
        row(work, "the same in place", times["private"], times["ralph-git"])


def flipping(count: int) -> Callable[[], float]:
    source = histories.build(STORE / f"stories-{count}", histories.many_stories(count))

    def case() -> float:
        folder = clone(source, "ralph-git")
        sh(folder, "sed -i s/false/true/ prd.json && echo 1 >code.txt && git add -A")
        return measure(folder, "git", "commit", "-qm", "Finish them all")

    return case


def flips() -> None:
    costs = interleave(7, many=flipping(2000), few=flipping(500))
    row("A commit that marks 2,000 stories done", "500", costs["many"], costs["few"])


def parallel_gates() -> None:
    """Three gates that only wait, so that the result does not depend on the number of cores."""
    source = histories.build(STORE / "flat-100", histories.flat(100))

    def with_gates(*seconds: float) -> Callable[[], float]:
        folder = clone(source)
        names = ["noop", "lint", "types"]
        tables = [
            f'[[gate]]\nname = "{name}"\nrun = "sleep {time}"\nparallel = true\n'
            for name, time in zip(names, seconds)
        ]
        (folder / "ralph-git.toml").write_text("".join(tables))
        sh(folder, "ralph-git install && RALPH_OVERRIDE=Benchmark git commit -qam Gates")
        return committing(folder, stamped=True)

    costs = interleave(7, three=with_gates(2, 1.5, 1), slowest=with_gates(2))
    work = "A commit with three `parallel` gates of 2, 1.5 and 1 s"
    row(work, "the slowest alone", costs["three"], costs["slowest"])


def long_history() -> Path:
    return histories.build(STORE / "loop-100000", histories.loop(100_000, baseline=90_000))


def usual_history() -> Path:
    return histories.build(STORE / "loop-10000", histories.loop(10_000, baseline=0))


def old_repository() -> None:
    cases = {
        f"{age}_{name}": committing(clone(long_history(), manager, age == "new"), name == "hooked")
        for age in ("old", "new")
        for name, manager in (("hooked", "ralph-git"), ("bare", "none"))
    }
    costs = interleave(100, **cases)
    old, new = (costs[f"{age}_hooked"] - costs[f"{age}_bare"] for age in ("old", "new"))
    row("Time added with 100,000 commits behind it", "a new repository", old, new)


def auditing(source: Path) -> Callable[[], float]:
    return lambda: measure(source, "ralph-git", "audit", codes=(0, 1))


def patching(source: Path) -> Callable[[], float]:
    return lambda: measure(source, "git", "log", "-p")


def peak_heap(source: Path) -> float:
    """An audit's most memory in MB, without the packs that it maps from disk. Linux only."""
    child = subprocess.Popen(["ralph-git", "audit"], cwd=source, stdout=subprocess.DEVNULL)
    peak = 0
    while child.poll() is None:
        found = re.search(r"RssAnon:\s*(\d+)", Path(f"/proc/{child.pid}/status").read_text())
        peak = max(peak, int(found[1]) if found else 0)
        time.sleep(0.01)
    return peak / 1024


def audit() -> None:
    usual = usual_history()
    costs = interleave(7, audit=auditing(usual), patches=patching(usual))
    row("`audit`, 10,000 commits", "`git log -p`", costs["audit"], costs["patches"])


def proving(count: int) -> float:
    folder = Path(tempfile.mkdtemp(dir=os.environ["HOME"]))
    sh(folder, "git init -q")
    for subject in shop.write_finished(folder, count):
        sh(folder, f"git add -A && git commit -qm {subject}")
    return measure(folder, "ralph-git", "prove", "--strict")


def tenfold() -> None:
    small = histories.build(STORE / "loop-1000", histories.loop(1_000, baseline=0))
    folders = clone(small), clone(usual_history())
    for command in ("audit", "review"):
        few, many = (partial(measure, it, "ralph-git", command, codes=(0, 1)) for it in folders)
        costs = interleave(3, few=few, many=many)
        row(f"`{command}`, 10,000 commits", "itself at 1,000", costs["many"], costs["few"])
    row("`prove`, 100 stories", "itself at 10", proving(100), proving(10))


def long_log() -> None:
    source = histories.build(STORE / "log-10", histories.long_log(10))
    print(f"| `audit` with a log of 10 MB, in {peak_heap(source):.0f} MB | | | |", flush=True)


def reading() -> None:
    folder = clone(usual_history(), "ralph-git")
    costs = interleave(
        100,
        git=lambda: measure(folder, "git", "status"),
        status=lambda: measure(folder, "ralph-git", "status"),
        resume=lambda: measure(folder, "ralph-git", "resume"),
    )
    for name in ("status", "resume"):
        row(
            f"Repeated `{name}`, 10,000 commits",
            "`git status`",
            costs[name],
            costs["git"],
        )


def real_audit(source: Path) -> None:
    commits = int(subprocess.check_output(["git", "-C", source, "rev-list", "--count", "HEAD"]))
    work = f"`audit`, a real history of {commits:,} commits"
    quietly = subprocess.DEVNULL
    if subprocess.call(["git", "-C", source, "log", "-p"], stdout=quietly, stderr=quietly):
        alone = interleave(5, audit=auditing(source))["audit"]
        print(f"| {work} | nothing: `git log -p` fails | | {alone:.1f} |", flush=True)
        return
    costs = interleave(5, audit=auditing(source), patches=patching(source))
    row(work, "`git log -p`", costs["audit"], costs["patches"])


def open_shop(proof: str) -> Path:
    folder = Path(tempfile.mkdtemp(dir=os.environ["HOME"]))
    shop.write(folder, proof)
    sh(folder, "git init -q && git add -A && git commit -qm Start && ralph-git install")
    return folder


def finishing(folder: Path, proof: str) -> Callable[[], float]:
    def case() -> float:
        story = shop.finish(folder)
        sh(folder, "git add -A")
        cost = measure(folder, "git", "commit", "-qm", story)
        sh(folder, f"git log -1 --format=%B | grep -q '{proof}'")
        return cost

    return case


def proof() -> None:
    on, off, loop = open_shop("require"), open_shop("off"), open_shop("require")
    agent = f'story=$(python3 "{shop.__file__}") && git add -A && git commit -qm "$story"'
    costs = interleave(
        2,
        on=finishing(on, "=proven"),
        off=finishing(off, "test=pass"),
        suite=lambda: measure(off, "python3", "-m", "pytest", "-q"),
        run=lambda: measure(loop, "ralph-git", "run", "--once", "--", "sh", "-c", agent),
    )
    sh(loop, "ralph-git status | grep -q '3 done: 3 proven'")
    row("Time that a proof adds to a commit", "the suite", costs["on"] - costs["off"], costs["suite"])
    row("One iteration of `run` that proves a story", "the suite", costs["run"], costs["suite"])
    first, again = (measure(off, "ralph-git", "prove", "--strict") for _ in range(2))
    row("`prove` again on an unchanged history", "the first time", again, first)


def install_managers() -> list[Path]:
    """The folders of the managers' programs. lefthook's is that of its native binary."""
    STORE.mkdir(parents=True, exist_ok=True)
    if not (STORE / "venv/bin/prek").exists():
        sh(STORE, f"python3 -m venv venv && venv/bin/pip install -q {' '.join(PYTHON_TOOLS)}")
    if not (STORE / "venv/bin/pytest").exists():
        sh(STORE, "venv/bin/pip install -q pytest")
    if not (STORE / "node_modules/.bin/husky").exists():
        sh(STORE, f"npm install --prefix . --ignore-scripts {' '.join(NPM_TOOLS)}")
    return [
        *STORE.glob("node_modules/lefthook-*/bin"),
        STORE / "node_modules/.bin",
        STORE / "venv/bin",
    ]


def install_copies(folder: Path, programs: list[Path]) -> None:
    """A program starts sooner or later depending on how it entered the page cache, so treat them alike."""
    folder.mkdir()
    for program in programs:
        shutil.copy(program, folder)


PARTS: dict[str, Callable[[], None]] = {
    "small": lambda: commit_cost(100, rounds=100),
    "large": lambda: commit_cost(50_000, rounds=61),
    "parallel": parallel_gates,
    "old": old_repository,
    "flips": flips,
    "audit": audit,
    "tenfold": tenfold,
    "log": long_log,
    "reading": reading,
    "proof": proof,
}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--only", action="append", choices=PARTS, help="run this part alone")
    parser.add_argument(
        "--real", action="append", type=Path, default=[], help="also audit this repository"
    )
    options = parser.parse_args()
    subprocess.run(["cargo", "build", "--release", "--locked", "--quiet"], cwd=PROJECT, check=True)
    home = Path(tempfile.mkdtemp(prefix="ralph-git-bench"))
    folders = [home / "bin", *install_managers(), os.environ["PATH"]]
    install_copies(home / "bin", [PROJECT / "target/release/ralph-git", STORE / "venv/bin/prek"])
    (home / ".gitconfig").write_text(
        "[user]\nname = Loop\nemail = loop@example.com\n[gc]\nauto = 0\n"
    )
    os.environ.clear()
    os.environ.update(
        PATH=os.pathsep.join(map(str, folders)), HOME=str(home), GIT_CONFIG_NOSYSTEM="1"
    )
    print("| Work | Beside | Ratio | Milliseconds |\n|---|---|---|---|")
    try:
        for name in options.only or PARTS:
            PARTS[name]()
        for source in options.real:
            real_audit(source)
    finally:
        shutil.rmtree(home)


if __name__ == "__main__":
    main()
