"""The bound on a search. It counts work and not time, so that every run ends at the same place."""


class Work:
    """A number of steps, each about as dear as handling one term of a polynomial once."""

    __slots__ = ("left",)

    def __init__(self, steps: int) -> None:
        self.left = steps

    def spend(self, steps: int) -> None:
        """Count steps that have been taken."""
        self.left -= steps

    def affords(self, steps: int) -> bool:
        """Whether so many steps are left. If so, they are counted as taken."""
        if steps > self.left:
            return False
        self.left -= steps
        return True

    @property
    def is_spent(self) -> bool:
        return self.left <= 0
