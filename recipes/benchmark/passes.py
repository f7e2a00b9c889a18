"""How both sides time a translation."""

import json
import time
from collections.abc import Callable


def best_pass(translate: Callable[[], list[list[str]]]) -> str:
    """JSON of the outputs, and of the sentences a second in the fastest of three passes."""
    rates = []
    for _ in range(3):
        started = time.perf_counter()
        outputs = translate()
        rates.append(len(outputs) / (time.perf_counter() - started))
    return json.dumps({"rate": max(rates), "outputs": outputs})
