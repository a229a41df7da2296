"""arrays.py OPERATION ELEMENTS SECONDS: repeats one NumPy operation, and prints its rate."""

import sys
import time
from typing import Callable

import numpy


def prepare(operation: str, elements: int) -> tuple[Callable[[], object], float]:
    """Gives one step, and the work in it."""
    random = numpy.random.default_rng(1)
    a = random.random(elements)
    out = random.random(elements)
    if operation == "sin":
        return lambda: numpy.sin(a, out=out), elements
    if operation == "take":
        places = random.integers(elements, size=elements)
        return lambda: a.take(places, out=out, mode="wrap"), elements
    b = random.random(elements)
    if operation == "add":
        return lambda: numpy.add(a, b, out=out), elements
    edge = int(elements**0.5)
    x, y, z = (array[: edge * edge].reshape(edge, edge) for array in (a, b, out))
    return lambda: numpy.matmul(x, y, out=z), edge**3


def main() -> None:
    step, work = prepare(sys.argv[1], int(float(sys.argv[2])))
    start = time.monotonic()
    steps = 0
    while time.monotonic() - start < float(sys.argv[3]):
        step()
        steps += 1
    print(work * steps / (time.monotonic() - start))


main()
