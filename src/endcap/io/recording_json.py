"""recording.json, which says what tracks.csv alone cannot: the picture's size, its start and its outages."""

import json
from pathlib import Path

from endcap.core.traffic import Recording
from endcap.io.files import write_text
from endcap.io.typed_json import read_versioned

FORMAT_VERSION = 1


def write_recording(recording: Recording, path: Path) -> None:
    write_text(path, json.dumps({"format_version": FORMAT_VERSION, **vars(recording)}, default=vars, indent=1))


def read_recording(path: Path) -> Recording:
    return read_versioned(path, Recording, "a recording", FORMAT_VERSION)
