from ._array import Array as Array
