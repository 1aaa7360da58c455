"""Has Fast DDS announce a process often, so that one that starts later finds it at once."""

from __future__ import annotations

import os
from pathlib import Path

PROFILE = Path(__file__).with_name("quick_discovery.xml")

# Fast DDS 2 reads the first of each pair, and Fast DDS 3 the second.
_VARIABLES = ("FASTRTPS_DEFAULT_PROFILES_FILE", "FASTDDS_DEFAULT_PROFILES_FILE")
_FILES_IN_WORKING_FOLDER = ("DEFAULT_FASTRTPS_PROFILES.xml", "DEFAULT_FASTDDS_PROFILES.xml")


def quick_discovery_environment() -> dict[str, str]:
    """Return the variables that select our profile, or none if the user has chosen a profile.

    A variable that is set but empty also counts as the user's choice. Fast DDS reads them when the process
    makes its first node, and other middleware ignores them.
    """
    if any(name in os.environ for name in _VARIABLES) or any(map(os.path.exists, _FILES_IN_WORKING_FOLDER)):
        return {}
    return dict.fromkeys(_VARIABLES, str(PROFILE))
