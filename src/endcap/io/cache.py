"""Where Endcap keeps what it can always compute again."""

import os
from pathlib import Path

from platformdirs import user_cache_path


def cache_folder() -> Path:
    return Path(os.environ.get("ENDCAP_CACHE") or user_cache_path("endcap"))
