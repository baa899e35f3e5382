"""A real program in a pseudo-terminal, timed from outside as a person would see it. Unix only."""

import fcntl
import os
import pty
import select
import statistics
import struct
import subprocess
import sys
import termios
import time

PLAYGROUND = [sys.executable, "-c", "from playground.cli.main import main; main()"]


class Terminal:
    def __init__(self, command, columns=120, rows=40):
        self.master, slave = pty.openpty()
        fcntl.ioctl(slave, termios.TIOCSWINSZ, struct.pack("HHHH", rows, columns, 0, 0))
        colour_variables = {"TERM": "xterm-256color", "COLORTERM": "truecolor"}
        self.started = time.perf_counter()
        self.process = subprocess.Popen(
            command, stdin=slave, stdout=slave, stderr=slave, env=os.environ | colour_variables
        )
        os.close(slave)

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.process.kill()
        self.process.wait()
        os.close(self.master)

    def wait_for_text(self, text, seconds=40):
        """The time at which `text` was written."""
        output = b""
        while text.encode() not in output:
            if not select.select([self.master], [], [], seconds)[0]:
                raise TimeoutError(f"{text!r} was never shown")
            output = output[-200:] + os.read(self.master, 1 << 16)
        return time.perf_counter()

    def discard_output(self, seconds):
        deadline = time.perf_counter() + seconds
        while (remaining_seconds := deadline - time.perf_counter()) > 0:
            if select.select([self.master], [], [], remaining_seconds)[0]:
                os.read(self.master, 1 << 16)

    def measure_repaint_latency(self, presses, pause=0.2):
        """Median and 95th percentile, from each (key, text) being sent to its text being drawn."""
        times = []
        for key, text in presses:
            self.discard_output(pause)
            send_time = time.perf_counter()
            os.write(self.master, key.encode())
            times.append(self.wait_for_text(text) - send_time)
        return statistics.median(times), statistics.quantiles(times, n=20)[-1]
