"""Energy sensors laid out as the kernel has them, which a thread moves as hardware would."""

import threading
import time
from contextlib import contextmanager

MICRO = 10**6


class FakeSysfs:
    def __init__(self, root):
        self.root = root
        self._moving = {}

    def write(self, path, value):
        """Replace the file at once, so that a reader never finds it empty."""
        path = self.root / "class" / path
        path.parent.mkdir(parents=True, exist_ok=True)
        partial = self.root / "partial"
        partial.write_text(f"{value}\n")
        partial.replace(path)

    def spoil(self, path):
        """Root can read a file without permissions, but nobody can read a folder as a number."""
        self._moving.pop(path, None)
        path = self.root / "class" / path
        path.unlink()
        path.mkdir()

    def sensor(self, path, reading_at):
        self._moving[path] = reading_at
        self.write(path, reading_at(0))

    def rapl(self, zone, name, watts, range_j=10**6):
        self.write(f"powercap/{zone}/name", name)
        self.write(f"powercap/{zone}/max_energy_range_uj", range_j * MICRO)
        self.sensor(f"powercap/{zone}/energy_uj", lambda s: int(watts * s % range_j * MICRO))

    def amd(self, device, watts_by_label):
        self.write(f"hwmon/{device}/name", "amd_energy")
        for number, (label, watts) in enumerate(watts_by_label.items(), start=1):
            self.write(f"hwmon/{device}/energy{number}_label", label)
            counter = f"hwmon/{device}/energy{number}_input"
            self.sensor(counter, lambda s, watts=watts: int(watts * s * MICRO))

    def grace(self, device, label, watts, folder=""):
        self.write(f"hwmon/{device}/name", "power_meter")
        self.write(f"hwmon/{device}/{folder}power1_oem_info", label)
        self.write(f"hwmon/{device}/{folder}power1_average_interval", 50)
        self.write(f"hwmon/{device}/{folder}power1_average", watts * MICRO)

    def ampere(self, device, cpu_watts, io_watts):
        self.write(f"hwmon/{device}/name", "apm_xgene")
        for number, label, watts in ((1, "CPU power", cpu_watts), (2, "IO power", io_watts)):
            self.write(f"hwmon/{device}/power{number}_label", label)
            self.write(f"hwmon/{device}/power{number}_input", watts * MICRO)

    @contextmanager
    def running(self):
        ended, start = threading.Event(), time.monotonic()

        def move():
            while not ended.wait(0.005):
                seconds = time.monotonic() - start
                for path, reading_at in self._moving.items():
                    self.write(path, reading_at(seconds))

        mover = threading.Thread(target=move)
        mover.start()
        try:
            yield
        finally:
            ended.set()
            mover.join()
