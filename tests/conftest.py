import os

import pytest
from builders import family, save_catalog, shelf_of

from endcap import Catalog
from endcap.cli.main import main


@pytest.hookimpl(wrapper=True)
def pytest_runtest_makereport():
    return _unskipped((yield))


@pytest.hookimpl(wrapper=True)
def pytest_make_collect_report():
    return _unskipped((yield))


def _unskipped(report):
    """CI installs everything, so there only the real data, which is not ours to distribute, may be missing."""
    skipped = report.skipped and not hasattr(report, "wasxfail")
    if skipped and os.environ.get("ENDCAP_NO_SKIPS") and "real" not in report.longrepr[2].split():
        report.outcome, report.longrepr = "failed", report.longrepr[2]
    return report


@pytest.fixture(scope="session", autouse=True)
def own_cache(tmp_path_factory):
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("ENDCAP_CACHE", str(tmp_path_factory.mktemp("cache")))
        yield


@pytest.fixture(scope="session")
def packs():
    """Four unrelated boxes, by SKU."""
    return {sku: family(seed)[0] for seed, sku in enumerate(["oats", "rice", "tea", "soap"], start=1)}


@pytest.fixture(scope="session")
def catalog(packs, tmp_path_factory):
    return Catalog(save_catalog(tmp_path_factory.mktemp("catalog"), packs))


@pytest.fixture(scope="session")
def shelf(packs):
    return shelf_of(packs, [["oats", "oats", "rice", "tea"], ["soap", "tea", "tea", "rice"]])


@pytest.fixture
def run(capsys):
    """Runs the command, giving its exit status, output and messages."""

    def run(*arguments):
        with pytest.raises(SystemExit) as stop:
            main([str(argument) for argument in arguments])
        return (stop.value.code, *capsys.readouterr())

    return run
