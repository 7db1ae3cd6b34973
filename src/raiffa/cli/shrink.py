"""raiffa shrink."""


def shrink() -> None:
    raise NotImplementedError
