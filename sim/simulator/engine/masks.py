"""What every pass over the lanes uses in place of branches."""

from typing import Any

from numba import int32, uint32, uint64

from sim.kernels.jit import inline
from sim.simulator.engine.instructions import lowest_bit, sign_bits, widest_vectors
from sim.simulator.engine.memory import LANES, STRIDE, Record


@widest_vectors
def in_use(lanes: Record) -> Any:
    # The bound shows the compiler that no field runs into the next.
    return range(min(uint64((lanes.used + STRIDE - 1) & -STRIDE), uint64(LANES)))


@inline
def where(mask: Any, if_set: Any, if_clear: Any) -> Any:
    """`pick` for a value that is stored back: some processors are slow at conditional stores."""
    return int32(if_clear ^ (if_set ^ if_clear) & mask)


@inline
def has_bit(bits: Any, place: Any) -> Any:
    return uint32(uint32(bits) >> (place & 31)) & uint32(1) != 0


@inline
def list_chosen(lanes: Record) -> Any:
    """Put the few lanes whose `chosen` mask is set in `listed`, and return how many they are."""
    listed = uint64(0)
    for first in range(0, lanes.used, STRIDE):
        bits = sign_bits(lanes.chosen, first)
        while bits:
            lanes.listed[listed] = first + lowest_bit(bits)
            listed, bits = listed + uint64(1), bits & bits - uint64(1)
    return listed
