"""What counts as a gain, and as the right result. The headers' `criteria.hpp` is made from this."""

# A winner must gain both this share of the baseline's time and this many standard errors.
LEAST_GAIN = 0.01
STANDARD_ERRORS = 3
# Turns the median absolute deviation of normal samples into the standard error of their median,
# once it is divided by the root of their number.
DEVIATION_TO_ERROR = 1.4826 * 1.2533

# The share of itself by which a value may be off, unless the spec has a tolerance.
RELATIVE_FLOAT16, RELATIVE_FLOAT32, RELATIVE_FLOAT64 = 1e-2, 1e-4, 1e-10
# Where terms cancel, a value may be off by this many times its movement under nudged inputs.
MOVEMENT_MARGIN = 4
# An output with fewer values than this may lie wholly that many times below a typical value.
FEW_VALUES, DEEPEST_CANCELLATION = 8, 256
