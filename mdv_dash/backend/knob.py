import os
from functools import cache


@cache
def K(name, default):
    return float(os.environ.get("K_" + name, default))
