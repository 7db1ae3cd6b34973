"""raiffa example."""


def example() -> None:
    raise NotImplementedError
