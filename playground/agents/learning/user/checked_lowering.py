"""A Numba pipeline whose machine code either computes what Python does, or raises GuardFailure.

Lowering is Numba's translation of typed instructions to LLVM. This one rejects operations outside
`supported_operations`, surrounds the others with `guards`, and charges loops to a budget.
"""

import math
import operator
from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np
from llvmlite import binding  # type: ignore[import-untyped]
from llvmlite import ir as llvm
from numba import types
from numba.core import cgutils, ir
from numba.core.compiler import CompilerBase, DefaultPassBuilder
from numba.core.compiler_machinery import PassManager, register_pass
from numba.core.errors import NumbaError
from numba.core.lowering import Lower
from numba.core.typed_passes import NativeLowering, NopythonRewrites

from playground.agents.learning.user import guards
from playground.agents.learning.user import supported_operations as supported
from playground.agents.learning.user.supported_operations import get_dtype
from playground.mdp.arrays import Ints

_OPERATION_KINDS = "binop", "inplace_binop", "unary", "call"
_STRUCTURAL_KINDS = {
    *("getiter", "iternext", "pair_first", "pair_second", "exhaust_iter"),
    *("build_tuple", "build_list", "cast", "null", "undef"),
}
_EXACT_INTEGER_OPERATIONS = operator.add, operator.sub, operator.mul, operator.pow, pow
# The C library's pow under a name that LLVM does not rewrite, as it does pow(x, 0.5) and pow(2, x).
_POW_SYMBOL = "playground_pow"


class GuardFailure(Exception):
    """The current update must be interpreted. The argument is the reason."""


class UnsupportedOperationError(NumbaError):
    """Numba passes its error classes through the pipeline, and rewrites `args` but not `msg`."""

    msg: str


class Operand(NamedTuple):
    type: types.Type
    value: llvm.Value


class CheckedLower(Lower):  # type: ignore[misc]
    def lower_block(self, block: ir.Block) -> None:
        self._label = next(label for label, other in self.blocks.items() if other is block)
        super().lower_block(block)

    def lower_inst(self, instruction: ir.Stmt) -> None:
        if isinstance(instruction, ir.Jump | ir.Branch):
            if min(instruction.get_targets()) <= self._label:  # every cycle has such an edge
                self._charge_budget(self.context.get_constant(types.int64, 1))
        elif isinstance(instruction, ir.SetItem | ir.StaticSetItem):
            is_static = isinstance(instruction, ir.StaticSetItem)
            index = instruction.index_var if is_static else instruction.index
            self._check_index(instruction.target, index)
            self._check_store(instruction.target, instruction.value)
        elif isinstance(instruction, ir.DelItem | ir.SetAttr | ir.StoreMap):
            self._reject_operation("modifies an object")
        super().lower_inst(instruction)

    def lower_assign(self, result_type: types.Type, assignment: ir.Assign) -> llvm.Value:
        if not supported.is_supported_type(result_type):
            self._reject_operation(f"uses the type {result_type}")
        source = assignment.value
        if isinstance(source, ir.Expr) and source.op == "cast":
            source = source.value
        if isinstance(source, ir.Var):
            is_boolean = get_dtype(self.typeof(source.name)) == types.boolean
            if is_boolean and get_dtype(result_type) != types.boolean:
                self._reject_operation("has a value that may be a boolean or a number")
        result = super().lower_assign(result_type, assignment)
        if isinstance(result_type, types.Integer) and not isinstance(source, ir.Var):
            operand = self._cast_literal(Operand(result_type, result))
            self._emit_guard(guards.is_small_integer, operand)
        return result

    def lower_expr(self, result_type: types.Type, expression: ir.Expr) -> llvm.Value:
        if expression.op in _OPERATION_KINDS:
            return self._lower_operation(result_type, expression)
        if expression.op == "getattr":
            owner_type = self.typeof(expression.value.name)
            if not supported.is_supported_attribute(owner_type, expression.attr):
                self._reject_operation(f"uses `{expression.attr}`")
        elif expression.op == "getitem":
            self._check_index(expression.value, expression.index)
        elif expression.op == "static_getitem":
            self._check_index(expression.value, expression.index_var)
        elif expression.op not in _STRUCTURAL_KINDS:
            self._reject_operation(f"uses the operation {expression.op}")
        return super().lower_expr(result_type, expression)

    def _check_operator(self, expression: ir.Expr) -> tuple[object, list[Operand]]:
        is_in_place = expression.op == "inplace_binop"
        function = expression.immutable_fn if is_in_place else expression.fn
        is_unary = expression.op == "unary"
        variables = [expression.value] if is_unary else [expression.lhs, expression.rhs]
        operands = [self._load_operand(variable) for variable in variables]
        left, right = operands[0].type, operands[-1].type
        is_supported = supported.is_supported_operator(function, [item.type for item in operands])
        if is_in_place and isinstance(left, types.Array):
            is_supported &= left.dtype == types.float64
            if isinstance(right, types.Array):
                is_supported &= left.layout == right.layout == "C" and left.ndim == right.ndim
                if is_supported:
                    self._emit_guard(guards.are_disjoint, *operands)
        if not is_supported:
            operand_types = " and ".join(str(item.type) for item in operands)
            self._reject_operation(f"applies `{function.__name__}` to {operand_types}")
        return function, operands

    def _check_call(self, call: ir.Expr) -> tuple[object, list[Operand]]:
        callee = self.typeof(call.func.name)
        if isinstance(callee, types.RecursiveCall):  # a native stack overflow cannot be caught
            self._reject_operation("makes a recursive call")
        if isinstance(callee, types.Dispatcher) and issubclass(
            callee.dispatcher._compiler.pipeline_class, CheckedCompiler
        ):
            return None, []
        operands = [self._load_operand(item) for item in (*call.args, *dict(call.kws).values())]
        definition = self.func_ir.get_definition(call.func)
        if isinstance(callee, types.BoundFunction):
            function = supported.METHODS[definition.attr]
            operands.insert(0, Operand(callee.this, self.loadvar(call.func.name)))
        elif isinstance(callee, types.NumberClass):
            function = getattr(np, callee.instance_type.name, None)
        else:
            function = getattr(callee, "typing_key", None)
        argument_types = [operand.type for operand in operands]
        if call.vararg or not supported.is_supported_call(function, argument_types):
            name = getattr(definition, "attr", None) or getattr(definition, "name", "a function")
            self._reject_operation(f"calls `{name}` with ({', '.join(map(str, argument_types))})")
        return function, operands

    def _check_index(self, container: ir.Var, index: ir.Var | None) -> None:
        """Numba checks the bounds of an integer index, but not of an array or a list of them."""
        if index is None or not isinstance(self.typeof(container.name), types.Array):
            return
        key = self._load_operand(index)
        parts = [key]
        if isinstance(key.type, types.BaseTuple):
            values = cgutils.unpack_tuple(self.builder, key.value)
            parts = list(map(Operand, key.type, values, strict=True))
        has_mask = False
        for axis, part in enumerate(parts):
            is_vector = isinstance(part.type, types.Array) and part.type.ndim == 1
            if is_vector and part.type.dtype == types.boolean and not has_mask:
                has_mask = True
                axis_number = Operand(types.int64, self.context.get_constant(types.int64, axis))
                array = self._load_operand(container)
                self._emit_guard(guards.is_matching_mask, array, part, axis_number)
            elif not isinstance(part.type, types.Integer | types.SliceType):
                self._reject_operation("indexes with an array, a list, a boolean or None")

    def _check_store(self, container: ir.Var, value: ir.Var) -> None:
        target_type = getattr(self.typeof(container.name), "dtype", None)
        if target_type not in (types.float64, get_dtype(self.typeof(value.name))):
            self._reject_operation(f"stores a value of another type as {target_type}")

    def _lower_operation(self, result_type: types.Type, expression: ir.Expr) -> llvm.Value:
        check = self._check_call if expression.op == "call" else self._check_operator
        function, operands = check(expression)
        self._guard_operands(function, operands)
        if function in supported.POWERS:
            result = self._lower_power(function, *operands)
        elif function in (np.sum, np.mean) and operands[0].type.dtype == types.float64:
            result = self._lower_sum(operands[0], is_mean=function is np.mean)
        else:
            result = Operand(result_type, super().lower_expr(result_type, expression))
        if function in supported.MATH_FUNCTIONS:  # Python raises for a domain or range error
            self._emit_guard(guards.is_finite, result)
        if result.type == types.float64 and function in _EXACT_INTEGER_OPERATIONS:
            float_operands = map(self._cast_to_float, operands)
            self._emit_guard(guards.is_exact_if_integral, result, *float_operands)
        return self.context.cast(self.builder, result.value, result.type, result_type)

    def _guard_operands(self, function: object, operands: Sequence[Operand]) -> None:
        if all(operand.type == types.int64 for operand in operands):
            if function is operator.mul:
                self._emit_guard(guards.is_small_product, *operands)
            elif function is operator.lshift:
                self._emit_guard(guards.is_small_left_shift, *operands)
            elif function is operator.rshift:
                self._emit_guard(guards.is_valid_right_shift, *operands)
        for operand in operands:
            if isinstance(operand.type, types.Array) and function is not len:
                self._charge_budget(self._count_elements(operand))
            if function in (max, min) and isinstance(operand.type, types.IterableType):
                self._emit_guard(guards.has_no_nan, operand)
            elif operand.type == types.float64:
                if function in (max, min, operator.contains):
                    self._emit_guard(guards.is_not_nan, operand)
                elif function in supported.INTEGER_CONVERSIONS:
                    self._emit_guard(guards.is_convertible_to_integer, operand)
                elif function in (operator.floordiv, operator.mod):
                    self._emit_guard(guards.is_finite, operand)

    def _lower_power(self, function: object, base: Operand, exponent: Operand) -> Operand:
        """Numba multiplies repeatedly for an integer exponent, which rounds differently."""
        if isinstance(base.type, types.Array) or isinstance(exponent.type, types.Array):
            self._reject_operation("raises an array to a power")
        binding.add_symbol(_POW_SYMBOL, binding.address_of_symbol("pow"))
        signature = llvm.FunctionType(llvm.DoubleType(), [llvm.DoubleType()] * 2)
        c_pow = cgutils.get_or_insert_function(self.module, signature, _POW_SYMBOL)
        arguments = [self._cast_to_float(operand).value for operand in (base, exponent)]
        result = Operand(types.float64, self.builder.call(c_pow, arguments))
        self._emit_guard(guards.is_finite, result)
        if base.type == exponent.type == types.int64 and function is not math.pow:
            self._emit_guard(guards.is_integer_power, result, exponent)
        return result

    def _lower_sum(self, values: Operand, is_mean: bool) -> Operand:
        self._emit_guard(guards.is_single_block, values)
        total = self._call_function(guards.sum_like_numpy, types.float64, values)
        if is_mean:
            count = self.builder.sitofp(self._count_elements(values), total.type)
            total = self.builder.fdiv(total, count)
        return Operand(types.float64, total)

    def _count_elements(self, array: Operand) -> llvm.Value:
        return self.context.make_array(array.type)(self.context, self.builder, array.value).nitems

    def _charge_budget(self, operation_count: llvm.Value) -> None:
        """Python handles signals only between compiled calls, so each call must be bounded."""
        address = self.context.get_constant(types.uintp, self.metadata["budget"].ctypes.data)
        pointer = self.builder.inttoptr(address, operation_count.type.as_pointer())
        remaining = self.builder.sub(self.builder.load(pointer), operation_count)
        self.builder.store(remaining, pointer)
        is_within_budget = self.builder.icmp_signed(">=", remaining, remaining.type(0))
        self._raise_unless(is_within_budget, "one update takes too many operations")

    def _emit_guard(self, predicate: Callable[..., bool], *operands: Operand) -> None:
        condition = self._call_function(predicate, types.boolean, *operands)
        self._raise_unless(condition, str(predicate.__doc__))

    def _raise_unless(self, condition: llvm.Value, reason: str) -> None:
        with cgutils.if_unlikely(self.builder, self.builder.not_(condition)):
            self.return_exception(GuardFailure, (f"at line {self.loc.line}, {reason}",))

    def _call_function(
        self, function: Callable[..., object], return_type: types.Type, *operands: Operand
    ) -> llvm.Value:
        argument_types, values = zip(*operands, strict=True)
        signature = return_type(*argument_types)
        return self.context.compile_internal(self.builder, function, signature, values)

    def _load_operand(self, variable: ir.Var) -> Operand:
        return self._cast_literal(Operand(self.typeof(variable.name), self.loadvar(variable.name)))

    def _cast_literal(self, operand: Operand) -> Operand:
        if isinstance(operand.type, types.IntegerLiteral | types.BooleanLiteral):
            return self._cast_operand(operand, types.unliteral(operand.type))
        return operand

    def _cast_to_float(self, operand: Operand) -> Operand:
        return self._cast_operand(operand, types.float64)

    def _cast_operand(self, operand: Operand, target: types.Type) -> Operand:
        return Operand(target, self.context.cast(self.builder, operand.value, operand.type, target))

    def _reject_operation(self, action: str) -> None:
        reason = f"line {self.loc.line} {action}, where compiled code could differ from Python"
        raise UnsupportedOperationError(reason)


@register_pass(mutates_CFG=True, analysis_only=False)
class CheckedLowering(NativeLowering):  # type: ignore[misc]
    _name = "playground_checked_lowering"
    lowering_class = CheckedLower


class CheckedCompiler(CompilerBase):  # type: ignore[misc]
    budget: Ints
    """One element: the remaining operations. Each rule has a subclass with a separate array."""

    def define_pipelines(self) -> list[PassManager]:
        self.state.metadata["budget"] = self.budget
        pipeline = DefaultPassBuilder.define_nopython_pipeline(self.state)
        pipeline.passes = [
            (CheckedLowering if compiler_pass is NativeLowering else compiler_pass, description)
            for compiler_pass, description in pipeline.passes
            if compiler_pass is not NopythonRewrites  # it fuses array operations, hiding them
        ]
        pipeline.finalize()
        return [pipeline]
