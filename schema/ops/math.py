"""More elementwise functions.

These are composed from the others, and broadcast and promote as they do.
"""

from ..model import Family

family = Family(__name__, header="elementwise.h")
unary, binary = family.unary, family.binary

unary("cbrt", "The real cube root of each element.")
unary("deg2rad", "Each angle in degrees, as radians.", definition="ToRadians")
unary("exp2", "2 to the power of each element.")
unary("fabs", "The absolute value of each real element, as a float.")
unary("rad2deg", "Each angle in radians, as degrees.", definition="ToDegrees")
unary("rint", "The nearest whole number, as a float. Halves go to the even one.")
unary("spacing", "The step from each element to the next float away from zero.")

binary("float_power", "The first to the power of the second, in double precision.")
binary("fmax", "The greater of each pair, ignoring a NaN.")
binary("fmin", "The lesser of each pair, ignoring a NaN.")
binary("fmod", "The remainder of truncating division, with the sign of the first.")
binary("heaviside", "0 where the first is negative, 1 where it is positive, and the second at 0.")
binary("ldexp", "The first, times 2 to the power of the second, which is an integer.")
binary("logaddexp2", "log2(2^a + 2^b), without intermediate overflow.", definition="LogAddExp2")
