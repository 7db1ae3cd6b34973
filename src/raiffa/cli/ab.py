"""raiffa ab."""


def ab() -> None:
    raise NotImplementedError
