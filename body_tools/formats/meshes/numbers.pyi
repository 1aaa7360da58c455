import numpy as np
from numpy.typing import NDArray

def scan_numbers(text: bytes, start: int = 0) -> tuple[NDArray[np.float64], int]: ...
