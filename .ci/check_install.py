"""Runs the README's first example with an installed shadecast. The argument is "wheel" or "git"."""

import importlib.metadata
import importlib.resources
import re
import sys
from pathlib import Path

import shadecast as sc

readme = Path(__file__).parents[1].joinpath("README.md").read_text(encoding="utf-8")
exec(re.search(r"^```python\n(.*?)^```", readme, re.MULTILINE | re.DOTALL)[1], {})
pictures = [sc.image.load(path) for path in Path().glob("*.png")]
assert pictures, "the example saved no picture"
assert all(picture.std() > 10 for picture in pictures), "the example's picture is blank"

assert Path(sc.__file__).is_relative_to(sys.prefix), sc.__file__
assert importlib.resources.files(sc).joinpath("_viewer.js").is_file()
(plugin,) = importlib.metadata.entry_points(group="pytest11")
assert importlib.resources.files(sc).parent.joinpath(plugin.module, "__init__.py").is_file()

# The machine has these libraries, so it is not enough that the example ran.
unwanted = "GL|EGL|OSMesa|X11|xcb" + ("|embree|tbb|hwy" if sys.argv[1] == "wheel" else "")
loaded = set(re.findall(rf"/\S*/lib(?:{unwanted})\S*", Path("/proc/self/maps").read_text()))
outside = [path for path in loaded if not Path(path).is_relative_to(sys.prefix)]
assert not outside, f"libraries from outside the environment: {outside}"
print(f"the {sys.argv[1]} install runs the README's example")
