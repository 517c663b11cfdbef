"""A pytest plugin that runs the tests which qarail selected, and reports on each."""

from __future__ import annotations

import os
from typing import Any

import pytest
import qarail_helper as helper

helper.point_imports_at_tree()

# From the mildest to the worst. A test's phases and subtests fold into the worst.
STATUSES = ["Passed", "Skipped", "Retried", "Broken", "Failed"]
MAX_MESSAGE = 4000


@pytest.hookimpl(tryfirst=True)
def pytest_configure(config: Any) -> None:
    # A run that stops at its first failure, or hides one by retrying, cannot be compared.
    config.option.maxfail = 0
    if getattr(config.option, "reruns", None):
        config.option.reruns = 0
    config.pluginmanager.register(Selector(), "qarail-selector")
    # Under xdist the workers pass their results to the first process, which reports them all.
    if not hasattr(config, "workerinput"):
        config.pluginmanager.register(Reporter(str(config.rootdir)), "qarail-reporter")


def function_of(name: str) -> str:
    return name.partition("[")[0]


def message_of(report: Any) -> str:
    if isinstance(report.longrepr, tuple):
        return str(report.longrepr[2])
    crash = getattr(report.longrepr, "reprcrash", None)
    if crash is not None:
        return str(crash.message)[:MAX_MESSAGE]
    lines = str(report.longrepr or "").splitlines()
    errors = [line[1:].strip() for line in lines if line.startswith("E ")]
    return "\n".join(errors or lines)[:MAX_MESSAGE]


def status_of(report: Any) -> str:
    if report.outcome == "rerun":
        return "Retried"
    if report.outcome == "failed":
        return "Failed" if report.when == "call" else "Broken"
    return "Passed" if report.outcome == "passed" else "Skipped"


class Selector:
    if int(pytest.__version__.split(".")[0]) >= 7:

        def pytest_ignore_collect(self, collection_path: Any) -> bool | None:
            # Other files are not even imported, which makes a repeat quick.
            if collection_path.is_file() and collection_path.name != "__init__.py":
                return None if helper.is_selected(str(collection_path)) else True
            return None

    def pytest_collection_modifyitems(self, config: Any, items: list[Any]) -> None:
        def is_selected(item: Any) -> bool:
            file, _, name = item.nodeid.partition("::")
            return helper.is_selected(os.path.join(str(config.rootdir), file), function_of(name))

        items[:] = [item for item in items if is_selected(item)]

    def pytest_sessionfinish(self) -> None:
        helper.report_outside_modules()


class Reporter:
    def __init__(self, root: str) -> None:
        self.root = root
        self.results: dict[str, tuple[str, str]] = {}
        self.called: set[str] = set()
        self.finished: set[str] = set()

    def identify(self, nodeid: str) -> dict[str, str]:
        file, _, name = nodeid.partition("::")
        return {"file": os.path.join(self.root, file), "name": name, "function": function_of(name)}

    def pytest_collectreport(self, report: Any) -> None:
        if report.failed:
            file = self.identify(report.nodeid)["file"] if report.nodeid else ""
            helper.emit("unloaded", file=file, message=message_of(report))
        elif report.skipped:
            test = {**self.identify(report.nodeid), "name": "(module)", "function": "(module)"}
            helper.emit("test", **test, status="Skipped", message=message_of(report))

    def pytest_runtest_logstart(self, nodeid: str) -> None:
        helper.emit("start", **self.identify(nodeid))

    def pytest_runtest_logreport(self, report: Any) -> None:
        status = status_of(report)
        message = "" if status == "Passed" else message_of(report)
        if report.when == "call":
            self.called.add(report.nodeid)
        if hasattr(report, "context"):
            subtest = self.identify(report.nodeid)
            subtest["name"] += " " + report.head_line.partition(" ")[2]
            helper.emit("test", **subtest, status=status, message=message)
            if status == "Skipped":
                return
        known = self.results.get(report.nodeid)
        if known is None or STATUSES.index(status) > STATUSES.index(known[0]):
            self.results[report.nodeid] = (status, message)
        # xdist reports a worker that died with a phase of its own, and no teardown.
        if report.when not in ("setup", "call") and status != "Retried":
            self.finish(report.nodeid)

    def finish(self, nodeid: str) -> None:
        status, message = self.results.pop(nodeid)
        if status == "Passed" and nodeid not in self.called:
            status, message = "Skipped", "it was set up, but never called"
        self.finished.add(nodeid)
        helper.emit("test", **self.identify(nodeid), status=status, message=message)

    @pytest.hookimpl(trylast=True)
    def pytest_sessionfinish(self, session: Any, exitstatus: int) -> None:
        passed, failed, not_found, no_tests = 0, 1, 4, 5
        has_run_all = len(self.finished) >= session.testscollected
        is_orderly = exitstatus in (passed, failed, no_tests)
        if exitstatus == not_found:
            helper.emit("unloaded", file="", message="pytest found no file or test of that name")
            is_orderly = True
        helper.emit("end", is_complete=has_run_all and is_orderly)
