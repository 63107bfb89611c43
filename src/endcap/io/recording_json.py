"""recording.json, which says what tracks.csv alone cannot: the picture's size, its start and its outages."""

from pathlib import Path

from endcap.core.traffic import Recording
from endcap.io.typed_json import read_versioned, write_versioned

FORMAT_VERSION = 1


def write_recording(recording: Recording, path: Path) -> None:
    write_versioned(path, FORMAT_VERSION, vars(recording), indent=1)


def read_recording(path: Path) -> Recording:
    return read_versioned(path, Recording, "a recording", FORMAT_VERSION)
