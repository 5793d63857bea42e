import contextlib
import io
import subprocess
from pathlib import Path
from types import SimpleNamespace

import pytest

from mo.verify import processes, worker


@pytest.fixture
def quick(monkeypatch):
    """Runs the runners in this process, since importing a runtime anew takes longer than all else."""

    def run(command, **_):
        with contextlib.redirect_stderr(io.StringIO()):
            worker.main(str(command[2]), Path(command[3]))
        return subprocess.CompletedProcess(command, 0, "", "")

    # Frameworks start processes of their own as they load, so the module itself stays as it is.
    monkeypatch.setattr(processes, "subprocess", SimpleNamespace(run=run, DEVNULL=subprocess.DEVNULL))
