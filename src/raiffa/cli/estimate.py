"""raiffa estimate."""


def estimate() -> None:
    raise NotImplementedError
