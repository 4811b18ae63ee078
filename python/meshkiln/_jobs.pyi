# Generated: python -m meshkiln._stubs > python/meshkiln/_jobs.pyi
# fmt: off
from collections.abc import Iterable, Mapping
from typing import Any, Literal, Protocol, TypeAlias, TypedDict, Unpack, overload

from ._labels import Labels
from ._model import Model
from ._picture import Picture
from ._shape import Shape
from ._types import Array, ArrayLike, Path, Progress, Report, Value
from ._voxels import Voxels

class _Trimesh(Protocol):
    def apply_transform(self, matrix: Any, /) -> Any: ...

_Source: TypeAlias = Path | Shape | tuple[ArrayLike, ArrayLike] | _Trimesh
_Example: TypeAlias = _Source | Labels | ArrayLike

class _RemeshOwn(TypedDict, total=False):
    sample: bool | None
    triangles: int | None
    error: Value | None
    screen_size: int | None
    lods: int | Iterable[int] | None
    msft_lod: bool | None
    quality: Literal["draft", "normal", "best"] | None
    watertight: bool | None
    open: bool | None
    parts: bool | None
    static: bool | None
    keep: str | Iterable[str] | None
    no_simplify: bool | None
    resolution: int | None
    thickness: Value | None
    shell: bool | None
    regularize: bool | None
    crease: float | None

class _RemeshAtlas(TypedDict, total=False):
    texture: int | None
    padding: int | None

class _RemeshBaking(TypedDict, total=False):
    paint: Literal["texture", "vertex", "none"] | None
    maps: Literal["colour", "normal", "orm", "emissive", "ao", "lightmap", "object-normal", "height", "curvature", "thickness", "position", "material-id"] | Iterable[Literal["colour", "normal", "orm", "emissive", "ao", "lightmap", "object-normal", "height", "curvature", "thickness", "position", "material-id"]] | None
    core_materials: bool | None
    max_distance: Value | None
    cage: Value | None

class _RemeshEverywhere(TypedDict, total=False):
    device: Literal["auto", "cpu", "gpu"] | None
    threads: int | None
    seed: int | None
    progress: Progress | None

class _RemeshFolders(TypedDict, total=False):
    format: str | None
    memory: Value | None
    log: Path | None
    redo: bool | None
    fail_above: Value | None

class _RemeshLight(TypedDict, total=False):
    samples: int | None
    bounces: int | None
    sky: float | None
    ao_distance: Value | None

class _RemeshReading(TypedDict, total=False):
    up: Literal["y", "z"] | None
    animation: str | None
    time: float | None
    asset_root: Path | Iterable[Path] | None
    allow_missing_textures: bool | None

class _RemeshWriting(TypedDict, total=False):
    compress: bool | None
    texture_format: Literal["png", "jpeg", "webp", "ktx2"] | None
    preset: Literal["web"] | None

class _Remesh(_RemeshOwn, _RemeshAtlas, _RemeshBaking, _RemeshEverywhere, _RemeshFolders, _RemeshLight, _RemeshReading, _RemeshWriting): ...

@overload
def remesh(input: _Source | Iterable[Path] | None = None, output: None = None, **options: Unpack[_Remesh]) -> Model: ...
@overload
def remesh(input: _Source | Iterable[Path] | None, output: Path, **options: Unpack[_Remesh]) -> Report: ...
@overload
def remesh(input: _Source | Iterable[Path] | None = None, *, output: Path, **options: Unpack[_Remesh]) -> Report: ...

class _SimplifyOwn(TypedDict, total=False):
    triangles: int | None
    error: Value | None

class _Simplify(_SimplifyOwn, _RemeshEverywhere, _RemeshReading, _RemeshWriting): ...

@overload
def simplify(input: _Source, output: None = None, **options: Unpack[_Simplify]) -> Model: ...
@overload
def simplify(input: _Source, output: Path, **options: Unpack[_Simplify]) -> Report: ...

class _Unwrap(_RemeshAtlas, _RemeshEverywhere, _RemeshReading, _RemeshWriting): ...

@overload
def unwrap(input: _Source, output: None = None, **options: Unpack[_Unwrap]) -> Model: ...
@overload
def unwrap(input: _Source, output: Path, **options: Unpack[_Unwrap]) -> Report: ...
@overload
def unwrap(positions: ArrayLike, indices: Array | list[Any], normals: object = None, uvs: object = None, /, **options: Unpack[_Unwrap]) -> tuple[Array, Array, Array]: ...

class _BakeBaking(TypedDict, total=False):
    paint: Literal["texture", "vertex", "none"] | None
    maps: Literal["colour", "normal", "orm", "emissive", "ao", "lightmap", "object-normal", "height", "curvature", "thickness", "position", "material-id"] | Iterable[Literal["colour", "normal", "orm", "emissive", "ao", "lightmap", "object-normal", "height", "curvature", "thickness", "position", "material-id"]] | None
    core_materials: bool | None
    max_distance: Value | None
    cage: Value | _Source | None
    pair: Literal["auto", "name", "none"] | None
    thickness_distance: Value | None

class _BakeLight(TypedDict, total=False):
    samples: int | None
    bounces: int | None
    sky: float | None
    ao_distance: Value | None
    environment: Path | ArrayLike | None

class _BakeLooseMaps(TypedDict, total=False):
    loose_maps: bool | None
    map_format: Literal["png", "png16", "exr"] | None
    directx: bool | None

class _Bake(_RemeshAtlas, _BakeBaking, _RemeshEverywhere, _BakeLight, _BakeLooseMaps, _RemeshReading, _RemeshWriting): ...

@overload
def bake(high: _Source, low: _Source | None = None, output: None = None, **options: Unpack[_Bake]) -> Model: ...
@overload
def bake(high: _Source, low: _Source | None, output: Path, **options: Unpack[_Bake]) -> Report: ...
@overload
def bake(high: _Source, low: _Source | None = None, *, output: Path, **options: Unpack[_Bake]) -> Report: ...

class _CompareOwn(TypedDict, total=False):
    sheet: Path | bool | None
    views: int | None
    size: int | None
    zoom: float | None

class _Compare(_CompareOwn, _RemeshEverywhere, _RemeshReading): ...

def compare(a: _Source, b: _Source, **options: Unpack[_Compare]) -> Report: ...

class _RenderOwn(TypedDict, total=False):
    size: Value | None
    samples: int | None
    bounces: int | None
    noise: float | None
    seconds: float | None
    turntable: int | None
    fly_to: Value | None
    frames: int | None
    point_size: Value | None
    line_width: Value | None
    fps: float | None
    passes: Literal["albedo", "normal", "depth", "variance", "samples"] | Iterable[Literal["albedo", "normal", "depth", "variance", "samples"]] | None
    memory: Value | None

class _RenderCamera(TypedDict, total=False):
    camera: str | None
    eye: Value | None
    target: Value | None
    fov: float | None
    projection: Literal["perspective", "orthographic", "equirectangular"] | None
    aperture: Value | None
    focus: Value | None

class _RenderDenoising(TypedDict, total=False):
    denoise: Literal["none", "spatial", "temporal", "both"] | None
    denoise_iterations: int | None
    denoise_kernel: int | None
    denoise_normal: float | None
    denoise_depth: float | None
    denoise_roughness: float | None
    denoise_light: float | None
    denoise_history: int | None
    half_resolution: bool | None
    guide_samples: int | None

class _RenderFolders(TypedDict, total=False):
    format: str | None
    log: Path | None
    redo: bool | None

class _RenderLight(TypedDict, total=False):
    sky: float | None
    environment: Path | ArrayLike | None
    environment_rotation: float | None
    background: Value | None
    ground: bool | None
    exposure: float | None
    tonemap: Literal["neutral", "agx", "none"] | None

class _Render(_RenderOwn, _RenderCamera, _RenderDenoising, _RemeshEverywhere, _RenderFolders, _RenderLight, _RemeshReading): ...

@overload
def render(input: _Source | Iterable[Path], output: None = None, **options: Unpack[_Render]) -> Picture: ...
@overload
def render(input: _Source | Iterable[Path], output: Path, **options: Unpack[_Render]) -> Report: ...

class _VoxelizeOwn(TypedDict, total=False):
    resolution: int | None
    thin: bool | None
    solid: bool | None
    geometry_only: bool | None
    without: Literal["materials", "colours", "normals"] | Iterable[Literal["materials", "colours", "normals"]] | None
    lossless: bool | None
    light: Value | bool | None

class _VoxelizeEquations(TypedDict, total=False):
    equation: Value | None
    min: Value | None
    max: Value | None

class _VoxelizeFolders(TypedDict, total=False):
    format: str | None
    memory: Value | None
    log: Path | None
    redo: bool | None

class _Voxelize(_VoxelizeOwn, _VoxelizeEquations, _RemeshEverywhere, _VoxelizeFolders, _RemeshReading, _RemeshWriting): ...

@overload
def voxelize(input: _Source | Iterable[Path] | None = None, output: None = None, **options: Unpack[_Voxelize]) -> Voxels: ...
@overload
def voxelize(input: _Source | Iterable[Path] | None, output: Path, **options: Unpack[_Voxelize]) -> Report: ...
@overload
def voxelize(input: _Source | Iterable[Path] | None = None, *, output: Path, **options: Unpack[_Voxelize]) -> Report: ...

class _SynthOwn(TypedDict, total=False):
    size: Value | None
    periodic: bool | None
    animation: Path | None

class _SynthConstraints(TypedDict, total=False):
    pin: Value | Iterable[Value] | Mapping[Any, Any] | None
    complete: _Example | None
    border: Value | Iterable[Value] | Mapping[Any, Any] | None
    count: Value | Iterable[Value] | Mapping[Any, Any] | None
    path: str | None
    between: str | Iterable[str] | None
    chunk: Value | None
    base: _Example | None

class _SynthExample(TypedDict, total=False):
    pattern: int | None
    symmetry: int | None
    no_periodic_input: bool | None
    ground: bool | None
    subset: str | None
    tiles: _Source | None
    cell: Value | None

class _SynthSolver(TypedDict, total=False):
    block: Value | None
    dialect: Literal["merrell", "gumin"] | None
    order: Literal["scan", "entropy", "fewest"] | None
    propagator: Literal["ac3", "ac4"] | None
    effort: int | None

class _Synth(_SynthOwn, _SynthConstraints, _RemeshEverywhere, _SynthExample, _SynthSolver): ...

@overload
def synth(input: _Example, output: None = None, **options: Unpack[_Synth]) -> Labels: ...
@overload
def synth(input: _Example, output: Path | Iterable[Path], **options: Unpack[_Synth]) -> Report: ...

class _StylizeOwn(TypedDict, total=False):
    style: Literal["points", "lines", "normals", "quads", "cubes"] | None
    placement: Literal["vertices", "centres", "pattern", "random", "blue-noise"] | None
    count: int | None
    divisions: int | None
    element_size: Value | None

class _StylizeQuadsAndCubes(TypedDict, total=False):
    facing: Literal["camera", "upright", "surface", "axes"] | None
    shading: Literal["normal", "faces"] | None
    light: Value | None
    shade_floor: float | None
    sprite: _Example | None
    instanced: bool | None
    eye: Value | None
    target: Value | None
    fov: float | None

class _Stylize(_StylizeOwn, _RemeshEverywhere, _StylizeQuadsAndCubes, _RemeshReading, _RemeshWriting): ...

@overload
def stylize(input: _Source, output: None = None, **options: Unpack[_Stylize]) -> Model: ...
@overload
def stylize(input: _Source, output: Path, **options: Unpack[_Stylize]) -> Report: ...

class _Convert(_RemeshEverywhere, _VoxelizeFolders, _RemeshReading, _RemeshWriting): ...

@overload
def convert(input: _Source | Iterable[Path], output: None = None, **options: Unpack[_Convert]) -> Model | Voxels: ...
@overload
def convert(input: _Source | Iterable[Path], output: Path, **options: Unpack[_Convert]) -> Report: ...

class _InfoReading(TypedDict, total=False):
    up: Literal["y", "z"] | None
    animation: str | None
    time: float | None
    asset_root: Path | Iterable[Path] | None

class _Info(_RemeshEverywhere, _InfoReading): ...

def info(input: _Source, **options: Unpack[_Info]) -> Report: ...

def load(input: Path, **options: Any) -> Model | Voxels: ...
