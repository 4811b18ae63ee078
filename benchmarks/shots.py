"""The view and the light under which renderers are compared."""

from dataclasses import dataclass
from pathlib import Path
from typing import Self

SIZE = 384
FOV = 40
SKY = 0.8
BOUNCES = 8


@dataclass
class Shot:
    model: Path
    eye: list[float]
    target: list[float]

    @classmethod
    def parse(cls, text: str) -> Self:
        """From MODEL:EYE:TARGET."""
        model, eye, target = text.rsplit(":", 2)
        return cls(Path(model), [float(x) for x in eye.split(",")], [float(x) for x in target.split(",")])

    def view(self) -> dict[str, object]:
        """The options of `render` that place the camera and light the scene."""
        return {"eye": ",".join(map(str, self.eye)), "target": ",".join(map(str, self.target)), "sky": SKY}

    def undenoised(self) -> dict[str, object]:
        """Those that make the picture that a peer does."""
        return self.view() | {"size": SIZE, "fov": FOV, "bounces": BOUNCES, "denoise": "none", "tonemap": "none"}
