"""raiffa solve."""


def solve() -> None:
    raise NotImplementedError
