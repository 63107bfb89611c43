import pytest
from builders import family, save_catalog, shelf_of

from endcap import Catalog
from endcap.cli.main import main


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
