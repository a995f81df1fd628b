"""A pytest project for the benchmarks of proof, whose suite takes a little over 20 seconds."""

import json
from collections.abc import Iterator
from pathlib import Path

MODULES = 40
STORIES = 40
GATE = '[[gate]]\nname = "test"\nrun = "python3 -m pytest -q"\ntests = "pytest"\n'


def function(name: str) -> str:
    return f"\n\ndef {name}(n):\n    return n + 1\n"


def test(module: str, name: str, seconds: float) -> str:
    """Waits, as a test of a database or a server does."""
    body = f"time.sleep({seconds})\n    assert {module}.{name}(1) == 2"
    return f"\n\ndef test_{name}():\n    {body}\n"


def add(folder: Path, module: str, name: str, seconds: float = 0.5) -> None:
    """Adds a function and its test, and their files if they are new."""
    source, tests = folder / f"shop/{module}.py", folder / f"tests/test_{module}.py"
    if not source.exists():
        source.write_text('"""A part of the shop."""\n')
        tests.write_text(f"import time\n\nfrom shop import {module}\n")
    source.write_text(source.read_text() + function(name))
    tests.write_text(tests.read_text() + test(module, name, seconds))


def write(folder: Path, proof: str) -> None:
    for name in ("shop", "tests"):
        (folder / name).mkdir()
    for number in range(MODULES):
        add(folder, f"part{number:02}", f"step{number}")
    stories = [{"id": f"US-{n}", "title": f"Story {n}", "passes": False} for n in range(STORIES)]
    (folder / "prd.json").write_text(json.dumps(stories, indent=1))
    (folder / ".gitignore").write_text("__pycache__/\n")
    (folder / "ralph-git.toml").write_text(f'proof = "{proof}"\n{GATE}')


def write_finished(folder: Path, count: int) -> Iterator[str]:
    """A project with quick tests, story by story. Yields each commit's subject."""
    for name in ("shop", "tests"):
        (folder / name).mkdir()
    (folder / "ralph-git.toml").write_text(GATE)
    stories = [{"id": f"US-{n}", "title": f"Story {n}", "passes": False} for n in range(count)]
    (folder / "prd.json").write_text(json.dumps(stories, indent=1))
    yield "Start"
    for number, story in enumerate(stories):
        add(folder, f"part{number}", f"story{number}", seconds=0)
        story["passes"] = True
        (folder / "prd.json").write_text(json.dumps(stories, indent=1))
        yield f"US-{number}"


def finish(folder: Path) -> str:
    """Does the next story in the working tree, and returns its id.

    The stories take turns at starting a module and at adding to an old one.
    """
    stories = json.loads((folder / "prd.json").read_text())
    number = next(n for n, story in enumerate(stories) if not story["passes"])
    add(folder, f"part{number:02}" if number % 2 else f"new{number}", f"story{number}")
    stories[number]["passes"] = True
    (folder / "prd.json").write_text(json.dumps(stories, indent=1))
    return f"US-{number}"


if __name__ == "__main__":
    print(finish(Path.cwd()))
