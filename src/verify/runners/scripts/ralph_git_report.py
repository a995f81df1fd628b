"""A pytest plugin that writes the records that records.rs reads."""

from __future__ import annotations

import json
import os
import shlex
import sys
import time
from inspect import getattr_static
from pathlib import Path
from typing import TYPE_CHECKING, Any

import pytest

if TYPE_CHECKING:
    from collections.abc import Generator

HERE = Path(__file__).parent
FILES: list[str] | None = json.loads((HERE / "settings.json").read_bytes())["files"]
REPORT = str(HERE / "reports" / f"{time.time_ns()}-{os.getpid()}.jsonl")
# What pytest.rs asks for in case this plugin is not found.
FALLBACK = os.environ.get("RALPH_GIT_FALLBACK", "")
NO_TESTS = 5


class Recorder:
    """Writes as it goes, so that a run that is killed leaves what it found."""

    def __init__(self, config: pytest.Config) -> None:
        self.config = config
        self.results: dict[str, dict[str, object]] = {}
        # Opened now, since tests replace `open`.
        self.stream = open(REPORT, "ab", buffering=0)  # noqa: SIM115
        config.add_cleanup(self.stream.close)
        self.write("start")

    def write(self, kind: str, node: str = "", **fields: object) -> None:
        file, _, name = node.partition("::")
        place = {"file": str(self.config.rootpath / file), "name": name} if node else {}
        self.stream.write(f"{json.dumps({'kind': kind, **place, **fields})}\n".encode())

    def pytest_collectreport(self, report: pytest.CollectReport) -> None:
        if report.failed:
            self.write("load-error", report.nodeid or ".", message=explain(report))
        elif report.skipped:
            self.write("test", report.nodeid, name="(whole file)", status="skipped")

    def pytest_runtest_logstart(self, nodeid: str) -> None:
        self.write("running", nodeid)

    def pytest_runtest_logreport(self, report: pytest.TestReport) -> None:
        result = self.results.setdefault(report.nodeid, {})
        if report.location[1] is not None:
            result["line"] = report.location[1] + 1
        if result.get("status") != "failed":
            if report.failed:
                result.update(status="failed", message=explain(report))
            elif report.skipped or (report.passed and report.when == "call"):
                result["status"] = report.outcome
        # A worker that crashed reports a step with no name, and no teardown.
        if report.when not in ("setup", "call") and "status" in result:
            self.write("test", report.nodeid, **self.results.pop(report.nodeid))

    @pytest.hookimpl(optionalhook=True)
    def pytest_configure_node(self, node: Any) -> None:
        node.workerinput["ralph_git"] = True

    def pytest_sessionfinish(self, session: pytest.Session, exitstatus: int) -> None:
        if exitstatus in (0, 1, NO_TESTS):
            self.write("end")
        # The wanted files may belong to a later command of the gate.
        if FILES is not None and exitstatus == NO_TESTS:
            session.exitstatus = 0


class Subset:
    """Leaves out of pytest's own choice what is not wanted."""

    def __init__(self, files: list[str]) -> None:
        self.files = set(files)

    @pytest.hookimpl(hookwrapper=True)
    def pytest_make_collect_report(self, collector: Any) -> Generator[None, Any, None]:
        if isinstance(collector, pytest.File) and not self.holds(collector):
            setattr(collector, "collect", list)  # noqa: B010
        yield

    def holds(self, node: Any) -> bool:
        path = os.path.realpath(getattr(node, "path", None) or node.fspath)
        # Before pytest 8 a package is a file too.
        return path in self.files or os.path.isdir(path) or path.endswith("__init__.py")


class Copies:
    """Fails a test file that gets the project's code from an installed copy with other contents."""

    def __init__(self, root: Path) -> None:
        self.root = root
        self.folders = [folder for folder in (root / "src", root) if folder.is_dir()]
        self.names = {path.stem for folder in self.folders for path in folder.iterdir()}
        self.seen: set[str] = set()
        self.fault: str | None = None

    @pytest.hookimpl(hookwrapper=True)
    def pytest_make_collect_report(self, collector: Any) -> Generator[None, Any, None]:
        report = (yield).get_result()
        if isinstance(collector, pytest.Module):
            new = set(sys.modules) - self.seen
            self.seen |= new
            own = (name for name in sorted(new) if name.partition(".")[0] in self.names)
            self.fault = self.fault or next(filter(None, map(self.compare, own)), None)
            if self.fault:
                report.outcome, report.longrepr, report.result = "failed", self.fault, []

    def compare(self, name: str) -> str | None:
        # A lazy module would load itself if it were asked.
        file = str(getattr_static(sys.modules.get(name), "__file__", ""))
        inner = name.replace(".", "/") + ("/__init__.py" if file.endswith("__init__.py") else ".py")
        # Some builds write the version into their copy.
        if not file.endswith(".py") or name.endswith("._version"):
            return None
        loaded = Path(file).resolve()
        for own in (folder / inner for folder in self.folders):
            if own.is_file() and loaded.is_file() and own.read_bytes() != loaded.read_bytes():
                place = own.relative_to(self.root)
                if is_installed_from_folder(loaded, place):
                    return (
                        f"Python imports another copy of {place}, from {loaded}\n"
                        "Install this one, in an environment of its own: pip install -e ."
                    )
        return None


def is_installed_from_folder(file: Path, place: Path) -> bool:
    """Whether `file` came from a project's folder, and is no namesake from a package index."""
    from importlib.metadata import distributions
    from urllib.request import url2pathname

    for package in distributions():
        origin = json.loads(package.read_text("direct_url.json") or "{}")
        if "dir_info" in origin:
            source = Path(url2pathname(origin["url"][len("file://") :]), place)
            copies = (Path(str(it.locate())) for it in package.files or [])
            if any(path.resolve() == file for path in (source, *copies)):
                return True
    return False


def explain(report: pytest.CollectReport | pytest.TestReport) -> str:
    crash = getattr(report.longrepr, "reprcrash", None)
    if crash:
        return f"{crash.message}\nat {crash.path}:{crash.lineno}"
    lines = report.longreprtext.splitlines()
    return "\n".join([line[1:] for line in lines if line.startswith("E  ")] or lines)


@pytest.hookimpl(hookwrapper=True)
def pytest_load_initial_conftests(
    early_config: pytest.Config, args: list[str]
) -> Generator[None, Any, None]:
    # A pytest that a test starts is left alone.
    if os.environ.get("RALPH_GIT_INSIDE") == str(HERE):
        yield
        return
    os.environ["RALPH_GIT_INSIDE"] = str(HERE)
    options = os.environ.get("PYTEST_ADDOPTS", "")
    os.environ["PYTEST_ADDOPTS"] = options.replace(FALLBACK, "")
    for word in shlex.split(FALLBACK):
        if word in args:
            args.remove(word)
    early_config.add_cleanup(forget_run)
    recorder = Recorder(early_config)
    early_config.pluginmanager.register(recorder, "ralph-git-recorder")
    failure = (yield).excinfo
    if failure and hasattr(failure[1], "path"):
        cause = failure[1].__cause__ or failure[1]
        message = f"{type(cause).__name__}: {cause}"
        recorder.write("load-error", file=str(failure[1].path), message=message)


def forget_run() -> None:
    """A script may call `pytest.main` again."""
    os.environ.pop("RALPH_GIT_INSIDE", None)


@pytest.hookimpl(tryfirst=True)
def pytest_configure(config: pytest.Config) -> None:
    is_worker = "ralph_git" in getattr(config, "workerinput", {})
    if not (is_worker or config.pluginmanager.has_plugin("ralph-git-recorder")):
        return
    config.option.maxfail = 0
    config.option.continue_on_collection_errors = True
    config.pluginmanager.register(Copies(config.rootpath))
    if FILES is not None:
        config.known_args_namespace.cov_fail_under = 0
        config.pluginmanager.register(Subset(FILES))
