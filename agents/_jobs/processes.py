"""Child processes that can be stopped together with their own children, on any system."""

import contextlib
import os
import signal
import subprocess
import sys
from typing import Any

# Arguments for `Popen`. A child in a group of its own gets no Ctrl-C from the terminal, so that
# its parent alone decides how the job stops.
if sys.platform == "win32":
    OWN_GROUP: dict[str, Any] = {"creationflags": subprocess.CREATE_NEW_PROCESS_GROUP}
else:
    OWN_GROUP: dict[str, Any] = {"start_new_session": True}


def kill_group(leader: int) -> None:
    """Kill the process of that id, which was started with `OWN_GROUP`, and all that it started."""
    if sys.platform == "win32":
        subprocess.run(["taskkill", "/F", "/T", "/PID", str(leader)], capture_output=True)
    else:
        # macOS answers with PermissionError when the group holds only zombies.
        with contextlib.suppress(ProcessLookupError, PermissionError):
            os.killpg(leader, signal.SIGKILL)
