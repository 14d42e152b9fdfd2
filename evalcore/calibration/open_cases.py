"""Which case of a run each person has open, so that the random queue can be divided among them."""

from dataclasses import dataclass, field
from threading import RLock
from typing import NamedTuple

GONE_AFTER_SECONDS = 20  # Without a sign from the browser, which gives one every few seconds.
IDLE_AFTER_SECONDS = 180  # With the same case on the screen.


class Seat(NamedTuple):
    scope: str
    queue: str
    labeller: str


@dataclass
class _Hold:
    row: int
    since: float
    seen: float


@dataclass
class OpenCases:
    """Times are in seconds on any one clock. No label depends on this, so a restart may forget it."""

    lock: RLock = field(default_factory=RLock)
    _holds: dict[Seat, _Hold] = field(default_factory=dict)
    _last_rows: dict[Seat, int] = field(default_factory=dict)

    def row(self, seat: Seat) -> int | None:
        return hold.row if (hold := self._holds.get(seat)) else None

    def last_row(self, seat: Seat) -> int:
        """The last one that was open, or -1."""
        return self._last_rows.get(seat, -1)

    def is_present(self, seat: Seat, now: float) -> bool:
        return (hold := self._holds.get(seat)) is not None and now - hold.seen < GONE_AFTER_SECONDS

    def hold(self, seat: Seat, row: int | None, now: float) -> None:
        """Open a case, or with None close the one that is open."""
        with self.lock:
            earlier = self._holds.pop(seat, None)
            if row is not None:
                self._holds[seat] = _Hold(row, earlier.since if earlier and earlier.row == row else now, now)
                self._last_rows[seat] = row

    def keep(self, seat: Seat, row: int, now: float) -> bool:
        """A sign that the case is still on the screen. False if it has been closed."""
        with self.lock:
            if is_open := self.row(seat) == row:
                self._holds[seat].seen = now
            return is_open

    def with_others(self, seat: Seat, now: float) -> dict[str, int]:
        """By labeller, the row that they are working on in the same queue."""
        with self.lock:
            return {
                other.labeller: hold.row
                for other, hold in self._holds.items()
                if other != seat
                and other._replace(labeller=seat.labeller) == seat
                and self.is_present(other, now)
                and now - hold.since < IDLE_AFTER_SECONDS
            }

    def present(self, now: float) -> set[str]:
        with self.lock:
            return {seat.labeller for seat in self._holds if self.is_present(seat, now)}
