"""raiffa voi."""


def voi() -> None:
    raise NotImplementedError
