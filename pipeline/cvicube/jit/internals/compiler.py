"""Numba's compiler, less the steps that kernels do not need."""

import copy
import warnings
from collections.abc import Callable
from functools import partial
from typing import Any

import llvmlite.binding as llvm
from numba import types
from numba.core import typed_passes, untyped_passes
from numba.core.codegen import JITCodeLibrary
from numba.core.compiler import Compiler
from numba.core.compiler_machinery import PassManager, register_pass

from cvicube.jit.internals.lowering import NUMBERS, ShortLowering

_signatures: dict[Any, Any] = {}


@register_pass(mutates_CFG=True, analysis_only=False)
class _Lowering(typed_passes.NativeLowering):
    _name, lowering_class = "cvicube_lowering", ShortLowering


class _KernelLibrary(JITCodeLibrary):
    def add_ir_module(self, module: Any) -> None:
        if module.name == "wrapper":  # it only unpacks Python's arguments, yet is often longer than the kernel
            for function in module.functions:
                if function.blocks:
                    function.attributes.add("noinline")
                    function.attributes.add("optnone")
        super().add_ir_module(module)

    def _optimize_functions(self, module: Any) -> None:
        """The passes over the whole module include these."""

    def _optimize_final_module(self) -> None:
        """Once, and with no loop unrolled: lanes have done that where it pays."""
        options = llvm.create_pipeline_tuning_options(speed_level=2)
        options.loop_unrolling = options.loop_interleaving = options.slp_vectorization = False
        options.loop_vectorization = True
        builder = llvm.create_pass_builder(self._codegen._tm, options)
        passes = builder.getModulePassManager()
        passes.add_refprune_pass()
        passes.run(self._final_module, builder)


class _InlinedLibrary(_KernelLibrary):
    """It is optimised, and made into machine code, only where it is inlined."""

    def _optimize_final_module(self) -> None:
        pass

    def _finalize_final_module(self) -> None:
        self._finalized = True


class KernelCompiler(Compiler):
    library_class: type = _KernelLibrary

    def __init__(self, *arguments: Any) -> None:
        super().__init__(*arguments)
        self._numbas_own = partial(Compiler, *arguments)

    def compile_extra(self, function: Callable[..., Any]) -> Any:
        try:
            self._prepare(function)
            return super().compile_extra(function)
        except (AttributeError, TypeError) as problem:
            warnings.warn(f"this version of Numba compiles cvicube slowly: {problem}", DeprecationWarning, stacklevel=1)
        return self._numbas_own().compile_extra(function)

    def _prepare(self, function: Callable[..., Any]) -> None:
        state = self.state
        state.library = self.library_class(state.targetctx.codegen(), function.__qualname__)
        state.library.enable_object_caching()
        resolve, state.typingctx = state.typingctx.resolve_function_type, copy.copy(state.typingctx)
        state.typingctx.resolve_function_type = partial(_signature, resolve)

    def define_pipelines(self) -> list[Any]:
        manager = PassManager("kernel")
        for step in (
            untyped_passes.TranslateByteCode,
            untyped_passes.FixupArgs,
            untyped_passes.IRProcessing,
            untyped_passes.GenericRewrites,
            untyped_passes.ReconstructSSA,
            typed_passes.NopythonTypeInference,
            typed_passes.PreLowerStripPhis,
            *[typed_passes.IRLegalization] * self.state.flags.nrt,  # it says where arrays are freed
            _Lowering,
            typed_passes.NoPythonBackend,
        ):
            manager.add_pass(step)
        manager.finalize()
        return [manager]


class InlinedCompiler(KernelCompiler):
    library_class = _InlinedLibrary

    def _prepare(self, function: Callable[..., Any]) -> None:
        super()._prepare(function)
        # Numba wants a built-in of its own to stand for the code. This one raises if called.
        self.state.targetctx.get_executable = lambda *_: f"{{only kernels can call {function.__name__}}}".format


def _signature(resolve: Callable[..., Any], function: Any, kinds: Any, keywords: Any) -> Any:
    """Type a call once. Numba would compile a function for each `min`, `max` and `int`, and for each constant given."""
    if keywords or isinstance(function, str):
        return resolve(function, kinds, keywords)
    called, plain = getattr(function, "typing_key", None), tuple(map(types.unliteral, kinds))
    if called is int and plain[0] in NUMBERS:
        return types.int64(*plain)
    if called in (min, max) and set(plain) <= NUMBERS:
        kind = types.float64 if types.float64 in plain else types.int64
        return kind(*[kind] * len(plain))
    key = function, plain if isinstance(function, types.Dispatcher) else tuple(kinds)
    if key not in _signatures:
        _signatures[key] = resolve(*key, keywords)
    return _signatures[key]
