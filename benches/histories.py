"""Generated repositories for the benchmarks."""

import json
import random
import subprocess
from collections.abc import Iterator
from pathlib import Path

CONFIG_FILE = "ralph-git.toml"
CONFIG = 'plan = "prd.json"\n\n[[gate]]\nname = "noop"\nrun = "true"\n'
STORIES = 550
FLIP_EVERY = 20
SOURCE_FILES = 100
WORDS = [
    "cart",
    "total",
    "price",
    "order",
    "user",
    "page",
    "filter",
    "search",
    "mail",
    "token",
    "cache",
    "report",
    "export",
    "import",
    "invoice",
    "refund",
    "address",
    "coupon",
    "stock",
    "review",
    "session",
    "upload",
    "theme",
    "locale",
    "audit",
]

Files = dict[str, str]


def phrase(dice: random.Random, length: int) -> str:
    return " ".join(dice.choices(WORDS, k=length))


def new_plan(dice: random.Random) -> list[dict[str, object]]:
    return [
        {
            "id": f"US-{number:03}",
            "title": phrase(dice, 6),
            "description": phrase(dice, 20),
            "acceptanceCriteria": [phrase(dice, 8) for _ in range(3)],
            "priority": number,
            "passes": False,
        }
        for number in range(1, STORIES + 1)
    ]


def source_line(dice: random.Random, is_test: bool) -> str:
    name = f"{dice.choice(WORDS)}{dice.randrange(10**6)}"
    if is_test:
        return f"it('handles {name}', () => expect({name}()).toBe(true));\n"
    return f"export const {name} = () => '{phrase(dice, 3)}';\n"


def loop(commits: int, baseline: int) -> Iterator[tuple[str, Files]]:
    """A loop's commits: each edits two files, and every twentieth finishes a story."""
    dice = random.Random(1)
    paths = [f"src/part{n // 10}/file{n // 2}{'.test' * (n % 2)}.js" for n in range(SOURCE_FILES)]
    sources = {path: [source_line(dice, ".test" in path) for _ in range(120)] for path in paths}
    plan, log = new_plan(dice), "# Progress\n"
    for number in range(commits):
        story = number // FLIP_EVERY % STORIES
        subject = f"feat: US-{story + 1:03} - {phrase(dice, 4)}"
        files = {CONFIG_FILE: CONFIG} if number == baseline else {}
        for path in dice.sample(paths, 2) if number else paths:
            for _ in range(4):
                sources[path][dice.randrange(120)] = source_line(dice, ".test" in path)
            files[path] = "".join(sources[path])
        starts_sprint = number % (FLIP_EVERY * STORIES) == 0
        flips = number % FLIP_EVERY == FLIP_EVERY - 1
        if starts_sprint:
            plan, log = new_plan(dice), "# Progress\n"
        if flips:
            plan[story]["passes"] = True
            log += f"\n## 2026-01-01 - US-{story + 1:03}\n- {phrase(dice, 30)}\n---\n"
        if starts_sprint or flips:
            files["prd.json"] = json.dumps({"userStories": plan}, indent=2) + "\n"
            files["progress.txt"] = log
        yield subject, files


def flat(count: int) -> Iterator[tuple[str, Files]]:
    """One commit of `count` files, a hundred to a folder, with a small plan."""
    files = {f"src/part{n // 100}/file{n}.txt": f"line {n}\n" for n in range(count)}
    plan = {"userStories": new_plan(random.Random(1))[:10]}
    bookkeeping = {"prd.json": json.dumps(plan, indent=2), "progress.txt": "# Progress\n"}
    yield "Start", files | bookkeeping | {CONFIG_FILE: CONFIG}


def many_stories(count: int) -> Iterator[tuple[str, Files]]:
    """One commit with `count` stories to do."""
    stories = [{"id": f"US-{n}", "title": f"Move part {n}", "passes": False} for n in range(count)]
    plan = json.dumps({"userStories": stories}, indent=2)
    yield "Start", {"prd.json": plan, "progress.txt": "# Progress\n", CONFIG_FILE: CONFIG}


def long_log(megabytes: int) -> Iterator[tuple[str, Files]]:
    """Thirty commits that each finish a story and add to a log which is already long."""
    dice = random.Random(1)
    plan, log = new_plan(dice)[:40], ["# Progress\n"]
    log += (f"- {phrase(dice, 15)}\n" for _ in range(10_000 * megabytes))
    for story in plan[:30]:
        story["passes"] = True
        log.append(f"\n## 2026-01-01 - {story['id']}\n- {phrase(dice, 30)}\n---\n")
        files = {"prd.json": json.dumps(plan, indent=2), "progress.txt": "".join(log)}
        yield str(story["id"]), files | {f"src/{story['id']}.js": "1\n", CONFIG_FILE: CONFIG}


def build(folder: Path, history: Iterator[tuple[str, Files]]) -> Path:
    """A packed, bare repository of `history`. One from an earlier run is used again."""
    if (folder / "built").exists():
        return folder
    subprocess.run(["git", "init", "-q", "--bare", "-b", "main", folder], check=True)
    command = ["git", "-C", str(folder), "fast-import", "--quiet", "--force"]
    with subprocess.Popen(command, stdin=subprocess.PIPE, text=True) as git:
        assert git.stdin
        for number, (subject, files) in enumerate(history):
            when = 1_700_000_000 + 60 * number
            git.stdin.write(
                f"commit refs/heads/main\ncommitter Loop <loop@example.com> {when} +0000\n"
            )
            git.stdin.write(f"data {len(subject)}\n{subject}\n")
            for path, text in files.items():
                git.stdin.write(f"M 100644 inline {path}\ndata {len(text)}\n{text}\n")
    subprocess.run(["git", "-C", folder, "repack", "-adfq", "--window=5"], check=True)
    (folder / "built").touch()
    return folder
