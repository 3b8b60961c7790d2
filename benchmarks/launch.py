"""Run a command, and print its time and peak memory as JSON. Usage: launch.py CAP_MB COMMAND...

This is a small process of its own because Linux counts a parent's memory in its child's peak.
With a cap above 0, the command is killed once its resident memory passes it. Mapped files then count neither
against the cap nor in the peak, since a system that is short of memory drops those.
"""

import json
import os
import signal
import sys
import time

POLL_SECONDS = 0.01


def resident_mb(pid: int) -> float:
    with open(f"/proc/{pid}/status") as status:
        return sum(int(line.split()[1]) for line in status if line.startswith(("RssAnon", "RssShmem"))) * 1024 / 1e6


def main(cap_mb: float, command: list[str]) -> None:
    quiet = [(os.POSIX_SPAWN_OPEN, 1, os.devnull, os.O_WRONLY, 0)]
    started, watched_mb = time.perf_counter(), 0.0
    pid = os.posix_spawnp(command[0], command, os.environ, file_actions=quiet, setsigdef=[signal.SIGPIPE])
    while True:
        ended, status, usage = os.wait4(pid, os.WNOHANG if cap_mb else 0)
        if ended:
            break
        watched_mb = max(watched_mb, resident_mb(pid))
        if watched_mb > cap_mb:
            os.kill(pid, signal.SIGKILL)
        time.sleep(POLL_SECONDS)
    outcome = {
        "seconds": time.perf_counter() - started,
        "cpu_seconds": usage.ru_utime + usage.ru_stime,
        "peak_mb": watched_mb or usage.ru_maxrss * (1 if sys.platform == "darwin" else 1024) / 1e6,
        "status": os.waitstatus_to_exitcode(status),
        "over_cap": watched_mb > cap_mb,
    }
    print(json.dumps(outcome))


if __name__ == "__main__":
    main(float(sys.argv[1]), sys.argv[2:])
