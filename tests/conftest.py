import pytest

from mo.testing import RandomBuilder
from tests.strength.reach import Reach

pytest.register_assert_rewrite("tests.support", "tests.command")


@pytest.fixture
def b():
    return RandomBuilder()


def pytest_addoption(parser):
    parser.addoption("--rounds", type=int, default=1, help="how many times as many seeds the generated tests try")
    parser.addoption(
        "--reach",
        choices=["all", "offline"],
        help="fail a whole run that leaves out an extractor or a Skip; offline excuses the tf and tflite extractors",
    )


def pytest_configure(config):
    config.pluginmanager.register(Reach(config))


@pytest.fixture
def rounds(request):
    return request.config.getoption("--rounds")


@pytest.fixture
def mo(tmp_path, monkeypatch, capfd):
    """The command line, in an empty folder."""
    from tests.command import Command

    monkeypatch.chdir(tmp_path)
    return Command(capfd)
