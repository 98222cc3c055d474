"""Why each of NumPy's tests may fail. docs/numpy-tests.md explains the classes to users.

A failure that no rule here explains may be a wrong value, and fails the run.
"""

import fnmatch
import re

# Failures whose message shows that no wrong value was given.
BY_MESSAGE = {
    "warning": r"DID NOT WARN|No warning raised|does not detect floating-point errors",
    "other error": r"Regex pattern did not match|\" does not match \"",
    "accepted": r"DID NOT RAISE|Error not raised",
}

# For each class and file, the tests that fail for that reason. Add one only after reading it.
BY_TEST: dict[str, dict[str, str]] = {}


def classify(file, failure):
    for reason, files in BY_TEST.items():
        name = failure.test.partition("[")[0]
        if any(fnmatch.fnmatchcase(name, x) for x in files.get(file, "").split()):
            return reason
    for reason, pattern in BY_MESSAGE.items():
        if re.search(pattern, failure.error):
            return reason
    return "refusal" if failure.raised_by_us else "unexplained"
