"""Work for the pool's tests. A spawned process must be able to import it."""

import os
import signal
import time


def write_pid(path, report):
    if path.name == "killed":
        os.kill(os.getpid(), signal.SIGKILL)
    if path.name == "exits":
        os._exit(3)
    path.write_text(str(os.getpid()))
    while path.name == "endless":
        time.sleep(0.05)
        report(0.5)
