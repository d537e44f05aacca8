"""Fails if a JUnit report has a skipped test: `check_skips.py REPORT FOLDER`.

Where FOLDER is absent, a test may skip if its reason names that folder.
"""

import sys
from pathlib import Path
from xml.etree import ElementTree


def unexcused_skips(report, folder):
    for case in ElementTree.parse(report).iter("testcase"):
        for skip in case.iter("skipped"):
            reason = f"{skip.get('message')} {skip.text}"
            is_excused = folder in reason and not Path(folder).exists()
            if skip.get("type") != "pytest.xfail" and not is_excused:
                yield f"{case.get('name')}: {reason}"


if __name__ == "__main__":
    if skips := list(unexcused_skips(*sys.argv[1:])):
        sys.exit("\n".join(["These tests were skipped:", *skips]))
