"""Matrices in compressed sparse row form, and their transposes."""

from __future__ import annotations

from typing import cast

from ._products import Products
from ._reductions import Reductions
from ._storage import issparse
from ._subscripts import Subscripts

__all__ = ["csc_array", "csr_array", "issparse"]


class _Compressed(Products, Reductions, Subscripts):
    def tocsr(self) -> csr_array:
        """The matrix in CSR form."""
        return cast("csr_array", self.asformat("csr"))

    def tocsc(self) -> csc_array:
        """The matrix in CSC form."""
        return cast("csc_array", self.asformat("csc"))


class csr_array(_Compressed):  # noqa: N801
    """A matrix in compressed sparse row form.

    Make it from ``(data, indices, indptr)``, from ``(data, (rows, columns))``, from a dense matrix,
    from another sparse matrix of ours or SciPy's, or from a shape. Entries in one place add up.
    """

    format = "csr"


class csc_array(_Compressed):  # noqa: N801
    """A matrix in compressed sparse column form: the transpose of a :class:`csr_array`."""

    format = "csc"
