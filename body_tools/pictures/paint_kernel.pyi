import numpy as np
from numpy.typing import NDArray

from body_tools.geometry.transforms import Array
from body_tools.pictures.camera import Camera
from body_tools.pictures.lighting import Floor, Light
from body_tools.pictures.stage import Stage

class Painter:
    pixels: NDArray[np.uint8]
    def __init__(
        self,
        stage: Stage,
        camera: Camera,
        lights: list[Light],
        floor: Floor | None,
        background: Array,
        size: tuple[int, int],
        samples: int,
    ) -> None:
        """`samples` is the count along each side of a pixel. `render` has checked it and `size`."""
    def paint(self, top: int, bottom: int) -> None:
        """Fills these rows of `pixels`. Threads may paint different rows at once."""
