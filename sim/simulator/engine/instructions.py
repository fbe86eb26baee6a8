"""Instructions that numba has no word for, each with its meaning in plain Python."""

from typing import Any

import numpy as np
from llvmlite import ir
from numba import int64, types, uint64
from numba.extending import intrinsic

from sim.base.arrays import Ints
from sim.kernels.jit import F, compile_as, write_as, write_in_place

_INT = ir.IntType(32)


def sign_bits(masks: Ints, first: Any) -> Any:
    """A bit for each of 64 masks of 32 bits, from `first` on."""
    return np.packbits(masks[first : first + 64] < 0, bitorder="little").view("<u8")[0]


def lowest_bit(bits: Any) -> int:
    """The position of the lowest bit that is set."""
    return (int(bits) & -int(bits)).bit_length() - 1


def prefetch(table: Ints, index: Any) -> None:
    """Start to bring an entry into the processor's cache, without waiting for it."""


def widest_vectors(indices: F) -> F:
    """For a function that gives an unsigned `range`: its callers' loops may use 512 bits.

    On Intel's processors, LLVM would otherwise stop at 256.
    """
    gives = types.unsigned_range_state64_type

    def write(context: Any, code: Any, kinds: Any, *values: Any) -> Any:
        # llvmlite's own `add` takes no attribute that has a value.
        set.add(code.function.attributes, '"prefer-vector-width"="512"')
        return context.compile_internal(code, indices, gives(*kinds), values)

    write_in_place(indices, write, gives)
    return indices


def _address(context: Any, code: Any, signature: Any, values: Any, of: Any) -> Any:
    first = context.make_array(signature.args[0])(context, code, values[0]).data
    return code.bitcast(code.gep(first, values[1:]), of.as_pointer())


def _write_sign_bits(context: Any, code: Any, signature: Any, values: Any) -> Any:
    vector = ir.VectorType(_INT, 64)
    masks = code.load(_address(context, code, signature, values, vector), align=4)
    return code.bitcast(code.icmp_signed("<", masks, vector(None)), ir.IntType(64))


def _write_prefetch(context: Any, code: Any, signature: Any, values: Any) -> Any:
    address = _address(context, code, signature, values, ir.IntType(8))
    kind = ir.FunctionType(ir.VoidType(), [address.type, _INT, _INT, _INT])
    to_read, into_every_cache, as_data = _INT(0), _INT(3), _INT(1)
    function = code.module.declare_intrinsic("llvm.prefetch.p0", fnty=kind)
    code.call(function, [address, to_read, into_every_cache, as_data])
    return context.get_dummy_value()


_SIGN_BITS = intrinsic(lambda typing, masks, first: (uint64(masks, uint64), _write_sign_bits))
_PREFETCH = intrinsic(lambda typing, table, index: (types.none(table, uint64), _write_prefetch))
compile_as(sign_bits, lambda masks, first: _SIGN_BITS(masks, first))
compile_as(prefetch, lambda table, index: _PREFETCH(table, index))
write_as(lowest_bit, int64(uint64), lambda code, bits: code.cttz(bits, ir.IntType(1)(1)))
