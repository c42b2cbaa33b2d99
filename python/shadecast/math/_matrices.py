"""Small matrices of traced numbers."""

from collections.abc import Iterator
from typing import Any

from ._value import Operand, Value, is_matrix, lift, matmul


class Matrix:
    """2 to 4 rows of 2 to 4 traced numbers: `Matrix(row, row, ...)`. GLSL's `mat3` takes columns instead.

    `@` multiplies it with a vector or another matrix, which may be a NumPy array. `m[i]` is a row.
    """

    __array_ufunc__ = None  # so that NumPy leaves `array @ matrix` to us
    _is_traced_matrix = True

    def __init__(self, *rows: Operand) -> None:
        self._rows = tuple(map(lift, rows))
        sizes = [len(row._components) for row in self._rows]
        if not 2 <= len(rows) <= 4 or len(set(sizes)) != 1 or sizes[0] < 2:
            raise ValueError(f"a matrix needs 2 to 4 rows that are vectors of one size, got sizes {sizes}")

    def __iter__(self) -> Iterator[Value]:
        return iter(self._rows)

    def __getitem__(self, index: int | tuple[int, int]) -> Value:
        return self._rows[index[0]][index[1]] if isinstance(index, tuple) else self._rows[index]

    def __matmul__(self, other: Any) -> Any:
        return mul(self, other)

    def __rmatmul__(self, other: Any) -> Any:
        return mul(other, self)

    def __add__(self, other: "Matrix") -> "Matrix":
        return Matrix(*(a + b for a, b in zip(self, Matrix(*other), strict=True)))

    def __sub__(self, other: "Matrix") -> "Matrix":
        return self + Matrix(*other) * -1

    def __mul__(self, factor: Operand) -> "Matrix":
        if is_matrix(factor) or len(lift(factor)._components) != 1:
            raise TypeError("* scales a matrix by a number; use @ for a product with a vector or a matrix")
        return Matrix(*(row * factor for row in self))

    __rmul__ = __mul__

    def __repr__(self) -> str:
        return f"<traced {len(self._rows)} x {len(self._rows[0])} matrix>"


def mul(a: Any, b: Any) -> Any:
    """`a @ b`, for vectors and matrices in either order, as HLSL's `mul`."""
    return Matrix(*(matmul(row, b) for row in a)) if is_matrix(a) and is_matrix(b) else matmul(a, b)


def outer(a: Operand, b: Operand) -> Matrix:
    """The matrix of a[i] * b[j]."""
    return Matrix(*(each * b for each in lift(a)))


def transpose(m: Any) -> Matrix:
    """Rows as columns."""
    return Matrix(*zip(*Matrix(*m), strict=True))


def _square(m: Any) -> list[list[Value]]:
    rows = [list(row) for row in Matrix(*m)]
    if len(rows) != len(rows[0]):
        raise ValueError(f"the matrix must be square, got {len(rows)} x {len(rows[0])}")
    return rows


def _cofactor(rows: list[list[Value]], i: int, j: int) -> Value:
    minor = [row[:j] + row[j + 1 :] for row in rows[:i] + rows[i + 1 :]]
    return _determinant(minor) * (-1 if (i + j) % 2 else 1)


def _determinant(rows: list[list[Value]]) -> Value:
    if not rows:
        return lift(1)
    return sum((each * _cofactor(rows, 0, j) for j, each in enumerate(rows[0])), lift(0))


def determinant(m: Any) -> Value:
    """The determinant of a square matrix."""
    return _determinant(_square(m))


def inverse(m: Any) -> Matrix:
    """The inverse of a square matrix, by cofactors. A singular one gives infinities or NaN."""
    rows = _square(m)
    size = range(len(rows))
    return Matrix(*([_cofactor(rows, i, j) for i in size] for j in size)) * (1 / _determinant(rows))
