import os
import shutil
from contextlib import ExitStack
from pathlib import Path

import pytest
from hypothesis import HealthCheck
from hypothesis import settings as hypothesis_settings
from playwright.sync_api import sync_playwright

from afterdraw.admin.service import open_service
from afterdraw.settings import Settings
from tests.support.api import Api
from tests.support.live import FakeClock, live_server
from tests.support.processes import OWNER_TOKEN, ServerProcess, find_postgres, running_postgres

os.environ["HF_HUB_OFFLINE"] = "1"  # `datasets` only ever loads our own files
hypothesis_settings.register_profile(
    "seeded",
    derandomize=True,
    deadline=None,
    database=None,
    suppress_health_check=[HealthCheck.too_slow],
)
hypothesis_settings.load_profile("seeded")


def pytest_addoption(parser):
    parser.addoption("--no-skips", action="store_true", help="fail any test that would be skipped")
    parser.addoption("--kills", type=int, default=5, help="how often the kill tests kill a server")
    parser.addoption("--examples", type=int, default=5, help="Schemathesis's, for each route")


@pytest.hookimpl(wrapper=True)
def pytest_runtest_makereport(item):
    report = yield
    if report.skipped and item.config.getoption("--no-skips"):
        report.outcome, report.longrepr = "failed", f"Skips are not allowed. {report.longrepr}"
    return report


@pytest.fixture(scope="session")
def shared():
    """Public data and known answers, kept beside the project."""
    folder = Path(__file__).parents[2] / "shared"
    if not folder.is_dir():
        pytest.skip("the public data sets and test vectors are not in ../shared")
    return folder


@pytest.fixture(scope="session")
def postgres():
    if not find_postgres():
        pytest.skip("PostgreSQL's server is not installed (Debian: postgresql)")
    with running_postgres() as cluster:
        yield cluster


@pytest.fixture(scope="session")
def chromium():
    program = shutil.which("chromium") or shutil.which("chromium-browser")
    if not program:
        pytest.skip("Chromium is not on PATH (Debian: chromium)")
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=program)
        yield browser
        browser.close()


@pytest.fixture(params=["sqlite", "postgresql"])
def database_url(request):
    """Runs a test on both databases. None means SQLite."""
    return None if request.param == "sqlite" else request.getfixturevalue("postgres").new_database()


@pytest.fixture
def settings(tmp_path, database_url):
    return Settings(
        data=tmp_path / "data",
        database_url=database_url,
        owner_token=OWNER_TOKEN,
        webhook_networks="127.0.0.1/32",
    )


@pytest.fixture
def clock():
    return FakeClock()


@pytest.fixture
def service(settings, clock):
    """Opened, with no thread running: the test steps it."""
    with open_service(settings, clock) as opened:
        yield opened


@pytest.fixture
def cleanup():
    with ExitStack() as stack:
        yield stack


@pytest.fixture
def api(service):
    """A real server on a thread of this process, under a frozen clock."""
    with live_server(service) as url, Api(url) as client:
        yield client


@pytest.fixture
def stream(api):
    """A stream in which every decision is selected."""
    return api.stream()


@pytest.fixture
def process(tmp_path, database_url):
    with ServerProcess(
        tmp_path / "data", database_url=database_url, webhook_networks="127.0.0.1"
    ) as server:
        yield server
