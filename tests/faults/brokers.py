"""The fault tests run on the first nats-server on PATH."""

import re
import subprocess


def can_sync(program="nats-server"):
    printed = subprocess.run([program, "--version"], capture_output=True, check=True, text=True).stdout
    return tuple(map(int, re.search(r"(\d+)\.(\d+)", printed).groups())) >= (2, 10)
