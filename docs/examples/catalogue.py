"""Draws the sheets of docs/shapes.md. Each picture shows the code beneath it, which is what made it."""

import argparse
import textwrap
from pathlib import Path

import numpy as np
from PIL import Image, ImageDraw, ImageFont

import shadecast as sc
from shadecast import sdf

SHEETS = {
    "solids": [
        "sphere(1)",
        "ellipsoid((1, 0.5, 0.75))",
        "box((1.5, 1, 1))",
        "rounded_box(1, 0.15)",
        "wireframe_box(1, 0.1)",
        "cylinder(0.5, 1)",
        "rounded_cylinder(0.5, 1, 0.15)",
        "infinite_cylinder(0.5)",
        "cone(0.5, 1)",
        "capped_cone(0.5, 0.25, 1)",
        "round_cone(0.5, 0.25, 1.5)",
        "capsule(0.5, 2)",
        "torus(1, 0.25)",
        "capped_torus(1, 0.25, 250)",
        "link(0.4, 0.12, 0.6)",
        "hexagonal_prism(0.5, 0.6)",
        "triangular_prism(0.5, 0.6)",
        "pyramid(1, 0.8)",
        "tetrahedron(1)",
        "octahedron(1)",
        "dodecahedron(1)",
        "icosahedron(1)",
        "sphere() & plane((1, 2, 0), 0.3)",
        "sphere() & slab(y=(-0.3, 0.3))",
        "gyroid(1, 0.05) & box(1.5)",
        "schwarz_p(1, 0.05) & box(2)",
        "menger_sponge(1, 3)",
        "mandelbulb(8)",
        "fractal('tetrahedral', 5, shape=tetrahedron())",
        "fractal('octahedral', 7, degrees=15)",
        "fractal('icosahedral', 3, 2.618)",
        "folded_fractal()",
        "custom(lambda p: np.sum(p**4 - 5 * p**2) + 11.8)",
        "grid(samples)",
    ],
    "flat": [
        "circle(1)",
        "rectangle((2, 1))",
        "rounded_rectangle((2, 1), 0.3)",
        "segment((0, 0), (2, 1), 0.4)",
        "arc(1, 240, 0.3)",
        "regular_polygon(5)",
        "star(7, 1, 0.5)",
        "polygon([(0, 0), (3, 0), (1, 1), (2, 3), (0, 2)])",
        "text('Ag&')",
        "mask(pixels)",
        "circle() - star(5, 0.9)",
        "circle(0.3).translate((1, 0)).repeat_circular(8)",
        "star().extrude(0.4)",
        "star().revolve(2)",
        "circle(0.6).loft(star(), 1.5)",
        "menger_sponge().slice(0.25)",
    ],
    "operators": [
        "a | b",
        "a & b",
        "a - b",
        "(a ^ b) & slab(z=(None, 0.4))",
        "union(a, b, smooth=0.4)",
        "difference(a, b, smooth=0.2)",
        "union(a, b, chamfer=0.2)",
        "difference(a, b, chamfer=0.15)",
        "box().morph(sphere(0.6), 0.5)",
        "pyramid().offset(0.2)",
        "cone().shell(0.1) & slab(z=(None, 0))",
        "cone().rotate(30, (0, 0, 1)).mirror(offset=0.4)",
        "torus().elongate((1, 0.4, 0))",
        "box((1, 2, 0.5)).twist(90)",
        "box((3, 0.2, 1)).bend(70)",
        "sphere().displace(noise(0.3, 3, 3))",
        "sphere().displace(lambda p: np.sin(12 * p.y) / 20)",
        "cone(0.4).repeat((1, 0, 1), 3)",
        "sphere(0.3).repeat(1) & box(3)",
        "link().translate((1, 0, 0)).repeat_circular(7)",
        "box().scale((2, 1, 0.5)).rotate(30, (1, 0, 0))",
        "union(a.with_material(red), b.with_material(blue), smooth=0.5)",
        "a.with_material(red) - b.with_material(blue)",
    ],
}
COLUMNS, SIDE, CAPTION = 6, 150, 40

x, y, z = np.meshgrid(*[np.linspace(-1, 1, 48)] * 3, indexing="ij")
NAMES = {
    **vars(sdf),
    "np": np,
    "a": sdf.box(1.2),
    "b": sdf.sphere(0.6).translate((0.4, 0.5, 0.4)),
    "red": sc.Material(color="#e0483c"),
    "blue": sc.Material(color="#3c8ce0"),
    "samples": np.sqrt(x**2 + y**2 + z**2) - 0.75 + 0.1 * np.sin(8 * x) * np.sin(8 * y),
    "pixels": np.sin(7 * x[..., 0]) * np.cos(5 * y[..., 0]) + 0.3,
}


def build(code: str) -> sdf.Shape | sdf.Shape2D:
    return eval(code, NAMES)


def picture(shape: sdf.Shape | sdf.Shape2D) -> Image.Image:
    scene, camera = sc.Scene(background="#ffffff"), None
    if isinstance(shape, sdf.Shape2D):
        centre, size = [*shape.bounds.mean(axis=0), 0], np.ptp(shape.bounds, axis=0).max()
        camera = sc.Camera.orthographic(
            np.add(centre, (0, 0, 9)), centre, size=1.15 * size, width=SIDE, height=SIDE
        )
        scene.add(shape.extrude(0.1), material=sc.Material(color="#e8794a", model="unlit"))
    else:
        scene.add(shape, material=sc.Material(color="#e8a06a"))
    size = {} if camera else {"width": SIDE, "height": SIDE}
    return Image.fromarray(sc.render(scene, camera, "color", samples=9, **size).to_uint8()[..., :3])


def sheet(codes: list[str]) -> Image.Image:
    result = Image.new("RGB", (COLUMNS * SIDE, -(-len(codes) // COLUMNS) * (SIDE + CAPTION)), "white")
    for index, code in enumerate(codes):
        left, top = index % COLUMNS * SIDE, index // COLUMNS * (SIDE + CAPTION)
        result.paste(picture(build(code)), (left, top))
        lines = "\n".join(textwrap.wrap(code.replace(").", ") ."), 28)).replace(") .", ").")
        ImageDraw.Draw(result).text(
            (left + SIDE / 2, top + SIDE), lines, "#222", ImageFont.load_default(11), "ma", 1, "center"
        )
    return result


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", nargs="?", type=Path, default=Path(__file__).parents[1] / "images")
    folder = parser.parse_args().folder
    folder.mkdir(exist_ok=True)
    for name, codes in SHEETS.items():
        sheet(codes).save(folder / f"shapes_{name}.webp", quality=88)
    solid = build("difference(a, b, smooth=0.2)")
    plots = sc.show(sdf.plot_slice(solid, offset=0.3, size=320), sdf.plot_steps(solid, width=320, height=320))
    Image.fromarray(plots.pixels).save(folder / "shapes_plots.webp", quality=88)
