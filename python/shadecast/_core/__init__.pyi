from . import base as base
from . import expr as expr
from . import image as image
from . import mesh as mesh
from . import render as render
from . import scene as scene
from . import sdf as sdf
from . import space as space
