"""Records which extractors run and which Skips are reached. With `--reach`, a run that leaves any out fails.

`python -m tests.strength.reach` lists what the last whole run, and the partial runs since, have left out.
"""

import ast
import json
import sys
import uuid

import pytest

from mo.front.extractors import Extractor
from mo.registry import Registry
from tests.strength.instrumenting import HITS, ROOT, instrument, relative
from tests.strength.skips import PASS_FILES, probe_skips

RECORDS = ROOT / "build/reach"
# Most of their tests need a live TensorFlow or LiteRT.
LIVE_FORMATS = ("tf", "tflite")
# These feed damaged files, and compare no numbers.
_NOT_COUNTED = ("tests/fuzz/", "tests/robustness/")


def unreached(hits, *, live=True):
    """A line for each op whose extractor is not among `hits`, and for each such Skip."""
    registry = Registry()
    formats = [name for name in registry.formats if live or name not in LIVE_FORMATS]
    ops = {_key(item, op) for name in formats for op, item in registry.extractors(name).all().items()}
    missing = sorted(ops - hits)
    for path in PASS_FILES:
        lines = probe_skips(ast.parse(path.read_bytes()), relative(path))
        missing += [key.replace(" ", f":{line} ", 1) for key, line in lines.items() if key not in hits]
    return missing


def _key(extractor, op):
    return f"{extractor.format} extractor of {op}"


class Reach:
    """The pytest plugin. It must be made before any pass is imported."""

    def __init__(self, config):
        self.config = config
        self.hits, self.missing = set(), []
        instrument(PASS_FILES, probe_skips)
        bind_attributes = Extractor.bind_attributes

        # The importer calls this last before the extractor itself.
        def recording(extractor, node, ignored):
            attributes = bind_attributes(extractor, node, ignored)
            HITS.add(_key(extractor, node.op))
            return attributes

        Extractor.bind_attributes = recording

    def pytest_runtest_teardown(self, item):
        if not item.nodeid.startswith(_NOT_COUNTED):
            self.hits |= {key for key in HITS if isinstance(key, str)}
        HITS.clear()

    @pytest.hookimpl(optionalhook=True)
    def pytest_testnodedown(self, node):
        self.hits.update(getattr(node, "workeroutput", {}).get("reach", ()))

    def pytest_sessionfinish(self, session):
        if hasattr(self.config, "workeroutput"):
            self.config.workeroutput["reach"] = sorted(self.hits)
            return
        scope = self.config.getoption("--reach")
        is_judged = scope is not None and self._is_whole(session)
        if is_judged:
            self.missing = unreached(self.hits, live=scope == "all")
        if self.missing:
            session.exitstatus = pytest.ExitCode.TESTS_FAILED
        _record(self.hits, afresh=is_judged and scope == "all")

    def _is_whole(self, session):
        option = self.config.option
        is_narrowed = option.file_or_dir or option.keyword or option.deselect or option.ignore or option.collectonly
        # The Makefile's markers only leave kinds of tests out.
        picks_markers = not all(term.startswith("not ") for term in option.markexpr.split(" and ") if term)
        has_ended = session.exitstatus in (pytest.ExitCode.OK, pytest.ExitCode.TESTS_FAILED) and not session.shouldfail
        return has_ended and not (is_narrowed or picks_markers or getattr(option, "lf", False))

    def pytest_terminal_summary(self, terminalreporter):
        if self.missing:
            terminalreporter.section(f"FAILED: no test reaches these {len(self.missing)}", red=True)
            terminalreporter.line("\n".join(self.missing))


def _record(hits, *, afresh):
    """A file for each run, since runs may overlap."""
    for path in RECORDS.glob("*.json") if afresh else ():
        path.unlink()
    if hits:
        RECORDS.mkdir(parents=True, exist_ok=True)
        (RECORDS / f"{uuid.uuid4().hex}.json").write_text(json.dumps(sorted(hits)), encoding="utf-8")


def main():
    hits = {key for path in RECORDS.glob("*.json") for key in json.loads(path.read_text(encoding="utf-8"))}
    missing = unreached(hits)
    print(*missing, f"{len(missing)} unreached", sep="\n")
    return bool(missing)


if __name__ == "__main__":
    sys.exit(main())
