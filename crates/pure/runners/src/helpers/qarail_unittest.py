"""Does what `python -m unittest` does, for the tests that qarail selected, and reports on each."""

from __future__ import annotations

import doctest
import os
import sys
import traceback
import unittest
from typing import Any, Iterator  # noqa: UP035 - older versions of Python run this too

import qarail_helper as helper

MAX_MESSAGE = 4000


def flatten(suite: Any) -> Iterator[Any]:
    for test in suite:
        if isinstance(test, unittest.TestSuite):
            yield from flatten(test)
        else:
            yield test


def is_load_error(test: Any) -> bool:
    return type(test).__name__ == "_FailedTest"


def file_of_module(name: str) -> str:
    file = getattr(sys.modules.get(name), "__file__", None)
    if file:
        return os.path.abspath(str(file))
    candidates = [os.path.join(folder, *name.split(".")) + ".py" for folder in sys.path]
    return next((file for file in candidates if os.path.isfile(file)), name)


def identify(test: Any) -> dict[str, str]:
    if isinstance(test, doctest.DocTestCase):
        source = test._dt_test.filename  # type: ignore[attr-defined]
        return {"file": os.path.abspath(source or ""), "name": test.id()}
    module = type(test).__module__
    name = test.id()[len(module) + 1 :] if test.id().startswith(module + ".") else test.id()
    return {"file": file_of_module(module), "name": name}


def describe(error: Any) -> str:
    return "".join(traceback.format_exception_only(error[0], error[1]))[:MAX_MESSAGE]


class Result(unittest.TextTestResult):
    current: Any = None
    status = "Skipped"
    message = ""

    def startTest(self, test: Any) -> None:
        super().startTest(test)
        self.current = test
        self.status, self.message = "Skipped", "it reported no result"
        helper.emit("start", **identify(test))

    def stopTest(self, test: Any) -> None:
        super().stopTest(test)
        if self.current is test:
            helper.emit("test", **identify(test), status=self.status, message=self.message)
        self.current = None

    def note(self, test: Any, status: str, message: str = "") -> None:
        if self.current is None:
            self.note_group(test, status, message)
        elif self.status != "Failed":
            self.status, self.message = status, message

    def note_group(self, holder: Any, status: str, message: str) -> None:
        """A class or a module failed or was skipped as a whole, so each of its tests is."""
        step, _, group = holder.id().rstrip(")").partition(" (")
        status = "Broken" if status == "Failed" else status
        tests = [test for test in SELECTED if test is holder or test.id().startswith(group + ".")]
        if step.startswith("tearDown") and tests:
            place = {"file": identify(tests[0])["file"], "name": holder.id()}
            helper.emit("test", **place, status=status, message=message)
            return
        for test in tests:
            helper.emit("test", **identify(test), status=status, message=message)

    def addSuccess(self, test: Any) -> None:
        super().addSuccess(test)
        self.note(test, "Passed")

    def addFailure(self, test: Any, err: Any) -> None:
        super().addFailure(test, err)
        self.note(test, "Failed", describe(err))

    def addError(self, test: Any, err: Any) -> None:
        super().addError(test, err)
        self.note(test, "Failed", describe(err))

    def addSkip(self, test: Any, reason: str) -> None:
        super().addSkip(test, reason)
        self.note(test, "Skipped", reason)

    def addExpectedFailure(self, test: Any, err: Any) -> None:
        super().addExpectedFailure(test, err)
        self.note(test, "Skipped", "it is expected to fail")

    def addUnexpectedSuccess(self, test: Any) -> None:
        super().addUnexpectedSuccess(test)
        self.note(test, "Failed", "it passed, but is marked as expected to fail")

    def addSubTest(self, test: Any, subtest: Any, err: Any) -> None:
        super().addSubTest(test, subtest, err)
        row = identify(test)
        row["function"] = row["name"]
        row["name"] += subtest.id()[len(test.id()) :][:200]
        if err is None:
            helper.emit("test", **row, status="Passed")
        else:
            helper.emit("test", **row, status="Failed", message=describe(err))
            self.note(test, "Failed", describe(err))


class Runner(unittest.TextTestRunner):
    resultclass: Any = Result

    def run(self, test: Any) -> Any:
        for case in flatten(test):
            if is_load_error(case):
                file = file_of_module(case._testMethodName)
                lines = str(case._exception).strip().splitlines()
                if helper.is_selected(file):
                    helper.emit("unloaded", file=file, message=lines[-1])
            elif helper.is_selected(identify(case)["file"], identify(case)["name"]):
                SELECTED.append(case)
        # A suite of the project's own class may do more than hold tests, so it stays where it can.
        is_whole = len(SELECTED) == test.countTestCases()
        result = super().run(test if is_whole else unittest.TestSuite(SELECTED))
        helper.report_outside_modules()
        helper.emit("end", is_complete=not result.shouldStop)
        return result


SELECTED: list[Any] = []

if __name__ == "__main__":
    # As under `python -m`, the project's folder comes first.
    sys.path[0] = os.getcwd()
    helper.point_imports_at_tree()
    helper.open_report()
    unittest.main(module=None, argv=["python -m unittest", *sys.argv[1:]], testRunner=Runner)
