"""Lets einops take our arrays. It finds its back ends among the subclasses of its own."""

import sys

from einops._backends import NumpyBackend

from ._base.conversion import is_array


class Backend(NumpyBackend):  # type: ignore[misc]
    """einops's calls to NumPy, made to us instead, so that they fuse and have gradients."""

    framework_name = "stitchjit"

    def __init__(self) -> None:
        self.np = sys.modules["stitchjit"]

    def is_appropriate_type(self, tensor: object) -> bool:
        return is_array(tensor)
