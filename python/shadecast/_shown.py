"""What makes an object appear as a picture at the end of a notebook's cell."""


class Shown:
    __slots__ = ()

    def _repr_png_(self) -> bytes:
        from ._display import show  # which imports every subclass

        return show(self)._repr_png_()
