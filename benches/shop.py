"""A pytest project for the benchmarks of proof, whose suite takes a little over 20 seconds."""

import json
from pathlib import Path

MODULES = 40
STORIES = 40
GATE = '[[gate]]\nname = "test"\nrun = "python3 -m pytest -q"\ntests = "pytest"\n'


def function(name: str) -> str:
    return f"\n\ndef {name}(n):\n    return n + 1\n"


def test(module: str, name: str) -> str:
    """Waits for half a second, as a test of a database or a server does."""
    body = f"time.sleep(0.5)\n    assert {module}.{name}(1) == 2"
    return f"\n\ndef test_{name}():\n    {body}\n"


def add(folder: Path, module: str, name: str) -> None:
    """Adds a function and its test, and their files if they are new."""
    source, tests = folder / f"shop/{module}.py", folder / f"tests/test_{module}.py"
    if not source.exists():
        source.write_text('"""A part of the shop."""\n')
        tests.write_text(f"import time\n\nfrom shop import {module}\n")
    source.write_text(source.read_text() + function(name))
    tests.write_text(tests.read_text() + test(module, name))


def write(folder: Path, proof: str) -> None:
    for name in ("shop", "tests"):
        (folder / name).mkdir()
    for number in range(MODULES):
        add(folder, f"part{number:02}", f"step{number}")
    stories = [{"id": f"US-{n}", "title": f"Story {n}", "passes": False} for n in range(STORIES)]
    (folder / "prd.json").write_text(json.dumps(stories, indent=1))
    (folder / ".gitignore").write_text("__pycache__/\n")
    (folder / "ralph-git.toml").write_text(f'proof = "{proof}"\n{GATE}')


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
