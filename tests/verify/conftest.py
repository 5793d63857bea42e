import contextlib
import io
import subprocess
from pathlib import Path

import pytest

from mo.verify import processes, worker


@pytest.fixture
def quick(monkeypatch):
    """Runs the runners in this process, since importing a runtime anew takes longer than all else."""

    def run(command, **_):
        with contextlib.redirect_stderr(io.StringIO()):
            worker.main(str(command[2]), Path(command[3]))
        return subprocess.CompletedProcess(command, 0, "", "")

    monkeypatch.setattr(processes.subprocess, "run", run)
