"""numba's compiler, set to optimise a kernel and all its helpers together, and only once.

Left to itself, numba makes machine code of every helper, and again within each of its callers.
"""

from typing import Any

from llvmlite.binding import Linkage
from numba.core import typed_passes
from numba.core.codegen import JITCodeLibrary
from numba.core.compiler import Compiler
from numba.core.compiler_machinery import register_pass

from evolvarium.kernels.indexing import DirectIndexing

# They serve arrays that compiled code allocates, and kernels allocate none.
IDLE_PASSES = (typed_passes.NopythonRewrites, typed_passes.IRLegalization)


class _Code(JITCodeLibrary):
    def _optimize_functions(self, module: Any) -> None:
        """The whole module's optimisation does this too."""

    def _link_callees(self, module: Any) -> list["_HelperCode"]:
        """Add all that this code calls, however indirectly, once each. Returns the helpers."""
        reached: list[Any] = []
        waiting = list(self._linking_libraries)
        while waiting:
            if (library := waiting.pop()) not in reached:
                reached.append(library)
                waiting += library._linking_libraries if isinstance(library, _HelperCode) else []
        helpers = [library for library in reached if isinstance(library, _HelperCode)]
        for helper in helpers:
            module.link_in(helper._final_module, preserve=True)
        for library in reached:  # last, since these give only what is called by then
            if library not in helpers:
                module.link_in(library._get_module_for_linking(), preserve=True)
        return helpers


class _HelperCode(_Code):
    """LLVM code that waits to be inlined. It stands in for the engine that numba would give it."""

    @property
    def codegen(self) -> Any:
        return self

    def set_env(self, name: str, environment: Any) -> None:
        self.environment = name, environment

    def get_pointer_to_function(self, name: str) -> int:
        return 0

    def finalize(self) -> None:
        self._finalized = True

    def _get_module_for_linking(self) -> Any:
        """For a caller that numba compiles in its own way."""
        module = self._final_module.clone()
        self._link_callees(module)
        for function in _defined(module):
            if function.linkage == Linkage.external:
                function.linkage = Linkage.linkonce_odr
        return module


class _EntryCode(_Code):
    def finalize(self) -> None:
        own = {function.name for function in _defined(self._final_module)}
        helpers = self._link_callees(self._final_module)
        for function in _defined(self._final_module):
            if function.name not in own:
                function.linkage = Linkage.internal  # so that it goes once it is inlined
        self._linking_libraries: list[Any] = []
        super().finalize()
        for helper in helpers:
            self.codegen.set_env(*helper.environment)  # `print` needs it

    def _optimize_final_module(self) -> None:
        passes, builder = self._codegen._module_pass_manager()
        passes.run(self._final_module, builder)


def _defined(module: Any) -> list[Any]:
    return [function for function in module.functions if not function.is_declaration]


@register_pass(mutates_CFG=False, analysis_only=False)
class _Lowering(typed_passes.NativeLowering):
    _name = "evolvarium_lowering"
    lowering_class = DirectIndexing


class KernelCompiler(Compiler):
    def compile_extra(self, function: Any) -> Any:
        code = _HelperCode if self.state.flags.no_cpython_wrapper else _EntryCode
        self.state.library = code(self.state.targetctx.codegen(), function.__qualname__)
        self.state.library.enable_object_caching()
        return super().compile_extra(function)

    def define_pipelines(self) -> list[Any]:
        (pipeline,) = super().define_pipelines()
        pipeline.passes = [
            (_Lowering if step is typed_passes.NativeLowering else step, label)
            for step, label in pipeline.passes
            if step not in IDLE_PASSES
        ]
        pipeline.finalize()
        return [pipeline]
