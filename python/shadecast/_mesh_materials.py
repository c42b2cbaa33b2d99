"""The materials of OBJ and glTF files.

Other files are looked for only in the model's folder and below it. What is missing or cannot be used gives
a warning, and leaves the rest of the model as it is.
"""

import base64
import functools
import json
import math
import re
import struct
import tempfile
import urllib.parse
import warnings
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from . import math as m
from ._mesh_arrays import MeshArrays
from .material import Material
from .math._value import Value
from .surface import Surface
from .texture import Filter, Texture, Wrap
from .triplanar import unpacked_normal

_Json = dict[str, Any]

_GLTF_WRAPS: dict[int, Wrap] = {10497: "repeat", 33071: "clamp", 33648: "mirror"}
_GLTF_NEAREST = 9728
_MTL_OPTION = re.compile(r"-(\w+)((?:\s+(?:[-+]?[\d.]+(?:e[-+]?\d+)?|on|off|[rgbmlz])(?=\s))*)\s+")


def read(path: Path, mesh: MeshArrays) -> tuple[list[Material], NDArray[np.int32] | None]:
    """The materials that faces use, and each face's index among them."""
    if mesh.face_materials is None:
        return [], None
    used, indices = np.unique(mesh.face_materials, return_inverse=True)
    try:
        source = (_Mtl if path.suffix.lower() == ".obj" else _Gltf)(path, mesh)
        found = [None if index < 0 else source.material(mesh.material_keys[index]) for index in used.tolist()]
    except (ValueError, TypeError, LookupError, AttributeError) as error:
        cause = error if isinstance(error, ValueError) else f"they are malformed ({error!r})"
        raise ValueError(f"its materials cannot be read: {cause}; materials=False loads the rest") from error
    for problem in source.problems:
        warnings.warn(f"'{path}': {problem}; materials=False skips materials", stacklevel=3)
    if not any(found):
        return [], None
    plain = Material() if mesh.colors is None else Material(Surface().vertex_color.rgb)
    return [each or plain for each in found], indices.astype(np.int32)


class _Source:
    def __init__(self, path: Path, mesh: MeshArrays) -> None:
        self.problems: list[str] = []
        self._path, self._mesh, self._surface = path, mesh, Surface()
        self._images: dict[object, Texture | None] = {}

    def _beside(self, name: str) -> bytes:
        from trimesh.resolvers import FilePathResolver

        return bytes(FilePathResolver(str(self._path)).get(name.replace("\\", "/")))

    def _image(self, name: str, content: Callable[[], bytes], **sampler: Any) -> Texture | None:
        key = name, *sampler.items()
        if key not in self._images:
            self._images[key] = None
            try:
                if self._mesh.uv is None:
                    raise ValueError("the mesh has no texture coordinates")
                with tempfile.TemporaryDirectory() as folder:  # OpenImageIO's binding cannot read from memory
                    file = Path(folder, "image" + re.sub(r"[^.\w]", "", Path(name).suffix))
                    file.write_bytes(content())
                    self._images[key] = Texture(file, **sampler)
            except (OSError, ValueError) as error:
                self.problems.append(f"the texture '{name}' is left out ({error!r})")
        return self._images[key]

    def _rgba(self, factor: list[float], texture: Texture | None, uv: Value, *, vertex_colors: bool) -> Any:
        """The product of all that colours a surface; a bare texture or constant where that is all."""
        vertex_colors &= self._mesh.colors is not None
        if texture is None and not vertex_colors:
            return factor
        if (
            texture is not None
            and factor == [1] * len(factor)
            and uv is self._surface.uv
            and not vertex_colors
        ):
            return texture
        result = m.vec4(*factor) if len(factor) == 4 else m.vec4(*factor, 1)
        if texture is not None:
            sample = texture(uv)
            result *= sample if len(sample._components) == 4 else m.vec4(m.vec3(sample), 1)
        if vertex_colors:
            result *= self._surface.vertex_color
        return result if len(factor) == 4 else result.rgb


def _channel(texture: Texture | None, uv: Value, index: int) -> Value | float:
    """1 without a texture. A grey one has its value in the first three channels."""
    if texture is None:
        return 1.0
    parts = texture._undecoded(uv)._components
    return Value([parts[index if len(parts) > 2 else 0]])


def _normal(texture: Texture | None, uv: Value, strength: float) -> Value | None:
    if texture is None or texture.pixels.shape[2] < 3:
        return None
    return Surface().tangent_to_world(unpacked_normal(texture._undecoded(uv), strength))


def _fraction(value: float) -> float:
    return min(max(float(value), 0.0), 1.0)


class _Mtl(_Source):
    def __init__(self, path: Path, mesh: MeshArrays) -> None:
        super().__init__(path, mesh)
        self._statements: dict[object, dict[str, str]] = {}
        text = path.read_text(encoding="utf-8-sig", errors="replace")
        for line in dict.fromkeys(re.findall(r"^[ \t]*mtllib[ \t]+(.*\S)", text, re.MULTILINE)):
            for name in re.split(r"(?i)(?<=\.mtl)\s+", line):  # a name may hold spaces
                try:
                    self._parse(self._beside(name).decode("utf-8-sig", errors="replace"))
                except (OSError, ValueError) as error:
                    self.problems.append(f"the material library '{name}' is left out ({error!r})")

    def _parse(self, text: str) -> None:
        current: dict[str, str] = {}
        for keyword, rest in re.findall(
            r"^[ \t]*(\w+)[ \t]+([^#\n]*)", text.replace("\r", "\n"), re.MULTILINE
        ):
            if keyword == "newmtl":
                current = self._statements[rest.strip()] = {}
            current[keyword.lower()] = rest.strip()

    def material(self, name: str | int) -> Material | None:
        if (given := self._statements.get(name)) is None:
            return None

        def number(keyword: str, default: float) -> float:
            return float(given[keyword].split()[-1]) if given.get(keyword) else default

        def color(keyword: str, default: float, *, vertex_colors: bool) -> Any:
            texture, uv = self._map(given.get(f"map_{keyword}"))
            # As in Blender, a map takes the place of the colour, which exporters fill with anything.
            words = ["1"] if texture else given.get(keyword, "").split() or [str(default)]
            rgb = [float(each) for each in (words * 3)[:3]]
            return self._rgba(rgb, texture, uv, vertex_colors=vertex_colors)

        opacity, uv = self._map(given.get("map_d"))
        alpha = _fraction(number("d", 1 - number("tr", 0)))
        diffuse = color("kd", 0.75, vertex_colors=True)
        if isinstance(diffuse, Texture) and not diffuse._opaque:  # only map_d makes a surface translucent
            diffuse = diffuse(self._surface.uv).rgb
        return Material(
            diffuse,
            alpha=alpha * (opacity(uv).a if opacity and not opacity._opaque else _channel(opacity, uv, 0)),
            emission=color("ke", 0, vertex_colors=False),
            metallic=_fraction(number("pm", 0)),
            smoothness=_fraction(1 - number("pr", 1 - math.sqrt(max(number("ns", 250), 0) / 1000))),
            normal=_normal(*self._map(given.get("norm")), 1),
        )

    def _map(self, statement: str | None) -> tuple[Texture | None, Value]:
        uv, options = self._surface.uv, {}
        if not statement:
            return None, uv
        while found := _MTL_OPTION.match(statement):
            options[found[1]], statement = found[2].split(), statement[found.end() :]
        if "s" in options or "o" in options:
            scale, offset = (
                [*map(float, options.get(key, ())), usual, usual][:2] for key, usual in [("s", 1), ("o", 0)]
            )
            uv = uv * scale + offset
        wrap = "clamp" if options.get("clamp") == ["on"] else "repeat"
        return self._image(statement, functools.partial(self._beside, statement), wrap=wrap), uv


class _Gltf(_Source):
    def __init__(self, path: Path, mesh: MeshArrays) -> None:
        super().__init__(path, mesh)
        content, self._binary = path.read_bytes(), b""
        if path.suffix.lower() == ".glb":
            end = 20 + struct.unpack_from("<I", content, 12)[0]
            content, self._binary = content[20:end], content[end + 8 :]
        self._tree: _Json = json.loads(content)

    def material(self, index: str | int) -> Material:
        given = self._tree["materials"][index]
        pbr, extensions = given.get("pbrMetallicRoughness", {}), given.get("extensions", {})
        mode, base = (
            given.get("alphaMode", "OPAQUE"),
            [float(each) for each in pbr.get("baseColorFactor", [1] * 4)],
        )
        color = self._rgba(
            base[: 3 if mode == "OPAQUE" else 4],
            *self._texture(pbr.get("baseColorTexture")),
            vertex_colors=True,
        )
        if mode == "OPAQUE" and isinstance(color, Texture) and not color._opaque:
            color = color(self._surface.uv).rgb
        glow = extensions.get("KHR_materials_emissive_strength", {}).get("emissiveStrength", 1)
        emission = [float(glow * each) for each in given.get("emissiveFactor", [0] * 3)]
        packed = self._texture(pbr.get("metallicRoughnessTexture"))
        bumps, occlusion = given.get("normalTexture"), given.get("occlusionTexture")
        return Material(
            color,
            "unlit" if "KHR_materials_unlit" in extensions else "pbr",
            metallic=_fraction(pbr.get("metallicFactor", 1)) * _channel(*packed, 2),
            smoothness=1 - _fraction(pbr.get("roughnessFactor", 1)) * _channel(*packed, 1),
            emission=self._rgba(emission, *self._texture(given.get("emissiveTexture")), vertex_colors=False),
            normal=_normal(*self._texture(bumps), (bumps or {}).get("scale", 1)),
            occlusion=1 + (occlusion or {}).get("strength", 1) * (_channel(*self._texture(occlusion), 0) - 1),
            alpha_cutoff=_fraction(given.get("alphaCutoff", 0.5)) if mode == "MASK" else None,
        )

    def _texture(self, reference: _Json | None) -> tuple[Texture | None, Value]:
        uv = self._surface.uv
        if reference is None:
            return None, uv
        texture = self._tree["textures"][reference["index"]]
        moved = reference.get("extensions", {}).get("KHR_texture_transform", {})
        if moved.get("texCoord", reference.get("texCoord", 0)) != 0 or "source" not in texture:
            self.problems.append(
                f"texture {reference['index']} is left out: it needs an extension or a second set of UVs"
            )
            return None, uv
        if moved:  # glTF's v runs downward
            u, v = m.vec2(uv.x, 1 - uv.y) * moved.get("scale", (1, 1))
            cos, sin = (turn(moved.get("rotation", 0)) for turn in (math.cos, math.sin))
            u, v = m.vec2(cos * u + sin * v, cos * v - sin * u) + moved.get("offset", (0, 0))
            uv = m.vec2(u, 1 - v)
        sampler = self._tree["samplers"][texture["sampler"]] if "sampler" in texture else {}
        filter: Filter = "nearest" if sampler.get("magFilter") == _GLTF_NEAREST else "mipmap"
        wrap = tuple(_GLTF_WRAPS[sampler.get(key, 10497)] for key in ("wrapS", "wrapT"))
        image = self._tree["images"][texture["source"]]
        embedded = image.get("uri", "data:").startswith("data:")
        name = (
            f"{texture['source']}.{image.get('mimeType', 'png').rpartition('/')[2]}"
            if embedded
            else image["uri"]
        )
        return self._image(name, functools.partial(self._content, image), filter=filter, wrap=wrap), uv

    def _content(self, holder: _Json) -> bytes:
        """The bytes of an image or a buffer."""
        if "bufferView" in holder:
            view = self._tree["bufferViews"][holder["bufferView"]]
            buffer = self._content({"uri": self._tree["buffers"][view["buffer"]].get("uri")})
            return buffer[(start := view.get("byteOffset", 0)) : start + view["byteLength"]]
        if (uri := holder["uri"]) is None:
            return self._binary
        if uri.startswith("data:"):
            return base64.b64decode(uri.partition(",")[2])
        return self._beside(urllib.parse.unquote(uri))
