"""Compiles Numba kernels into one WebAssembly module, with nothing but the LLVM that Numba brings.

Numba must have been started with `SETTINGS`. Its code is then for no processor in particular and
not yet optimised, so nothing in it depends on the size of a pointer.

Each kernel is exported as a function of one address. Its arguments lie there, flattened as Numba
flattens them, in a slot of 8 bytes each. Its result, a whole number or a flag, comes back as a
double. The module is an object file that needs no linker: its constants lie at the start of its
memory, and it imports that memory, its stack pointer and a few functions of mathematics.
"""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import numba
from llvmlite import binding as llvm

from ft_gym import _kernel_cache
from ft_gym._code_hash import code_hash
from ft_gym._numba import (
    compiled_for_kernels,
    described_type,
    linked_code,
    outlined_callees,
    symbol,
)

SETTINGS = {
    "NUMBA_CPU_NAME": "generic",
    "NUMBA_CPU_FEATURES": "",
    "NUMBA_OPT": "0",
    "NUMBA_LOOP_VECTORIZE": "0",
    "NUMBA_SLP_VECTORIZE": "0",
    "NUMBA_BOUNDSCHECK": "0",
    "NUMBA_DISABLE_JIT": "0",
}

_TRIPLE = "wasm32-unknown-unknown"
_FEATURES = "+simd128,+bulk-memory,+nontrapping-fptoint,+sign-ext"
# Numba passes tuples as huge structures. The usual pipeline is slow until they are taken apart.
_FIRST_PASSES = ("sroa", "instruction_combine", "simplify_cfg")
# Each kernel brings its own copy of the tables that it reads.
_LAST_PASSES = (
    "dead_arg_elimination",
    "global_opt",
    "constant_merge",
    "global_dead_code_eliminate",
)
# The optimiser turns a search for the first zero byte into this call.
_C_LIBRARY = """
define i32 @strlen(ptr %text) {
  br label %next
next:
  %length = phi i32 [0, %0], [%longer, %next]
  %longer = add i32 %length, 1
  %at = getelementptr i8, ptr %text, i32 %length
  %byte = load i8, ptr %at
  %ends = icmp eq i8 %byte, 0
  br i1 %ends, label %done, label %next
done:
  ret i32 %length
}"""
_SLOT_BYTES, _HEADER_BYTES, _CUSTOM_SECTION = 8, 8, 0


def _entry(name: str, function: Any, result: Any) -> str:
    """The IR of an exported function, which loads a kernel's arguments and calls it."""
    kinds = [str(argument.type) for argument in function.arguments]
    lines = [
        f'declare i32 @"{function.name}"({", ".join(kinds)})',
        f'define double @"entry.{name}"(ptr %slots) "wasm-export-name"="{name}" {{',
        "%result = alloca i64",
        "%error = alloca i64",
        "store i64 0, ptr %result",
    ]
    given = kinds[2:]  # after the places for the result and for an exception
    for index, kind in enumerate(given):
        lines.append(f"%at{index} = getelementptr i8, ptr %slots, i32 {_SLOT_BYTES * index}")
        lines.append(f"%a{index} = load {kind}, ptr %at{index}")
    arguments = ", ".join(f"{kind} %a{index}" for index, kind in enumerate(given))
    bits = getattr(result, "bitwidth", 8)
    return "\n".join(
        [
            *lines,
            f'call i32 @"{function.name}"(ptr %result, ptr %error, {arguments})',
            f"%value = load i{bits}, ptr %result",
            f"%number = sitofp i{bits} %value to double",
            "ret double %number }",
        ]
    )


def _without_custom_sections(wasm: bytes) -> bytes:
    """Leave out the relocations and symbols, which only a linker would read."""
    kept, at = [wasm[:_HEADER_BYTES]], _HEADER_BYTES
    while at < len(wasm):
        start, size, shift = at, 0, 0
        while not shift or wasm[at] & 0x80:  # the size is in LEB128
            at += 1
            size, shift = size | (wasm[at] & 0x7F) << shift, shift + 7
        at += 1 + size
        if wasm[start] != _CUSTOM_SECTION:
            kept.append(wasm[start:at])
    return b"".join(kept)


def _optimise(module: Any, machine: Any, names: Sequence[str] = ()) -> None:
    """Run these passes on a module, or with none the usual pipeline."""
    options = llvm.create_pipeline_tuning_options(speed_level=3)
    builder = llvm.create_pass_builder(machine, options)
    passes = llvm.create_new_module_pass_manager() if names else builder.getModulePassManager()
    for name in names:
        getattr(passes, f"add_{name}_pass")()
    passes.run(module, builder)


def compile_wasm(entries: Mapping[Any, tuple[Any, ...]]) -> bytes:
    """A module that exports some kernels by their names. `entries` has arguments for each.

    It is kept beside the compiled kernels, until the code of any of them changes.
    """
    signatures = {kernel: tuple(map(numba.typeof, given)) for kernel, given in entries.items()}
    kinds = described_type(tuple(signatures.values()))
    key = code_hash(list(entries), kinds, numba.__version__, Path(__file__).read_bytes())
    path = _kernel_cache.cache_folder() / __name__ / f"kernels-{key}.wasm"
    if (wasm := _kernel_cache.read(path)) is None:
        with _kernel_cache.making(path):
            _kernel_cache.write(path, wasm := _kernel_cache.read(path) or _link(signatures))
    return wasm


def _link(signatures: Mapping[Any, tuple[Any, ...]]) -> bytes:
    llvm.initialize_all_targets()
    llvm.initialize_all_asmprinters()
    machine = llvm.Target.from_triple(_TRIPLE).create_target_machine(
        features=_FEATURES, opt=2, reloc="static", codemodel="default"
    )

    def retargeted(module: Any) -> Any:
        module.triple, module.data_layout = _TRIPLE, str(machine.target_data)
        return module

    whole, linked = retargeted(llvm.parse_assembly(_C_LIBRARY)), set()

    def link(compiled: Any) -> None:
        if symbol(compiled) in linked:
            return
        linked.add(symbol(compiled))
        code = llvm.parse_bitcode(linked_code(compiled).as_bitcode())
        callees = {name: one.compiled() for name, one in outlined_callees(code).items()}
        for name, callee in callees.items():
            code.get_function(name).name = symbol(callee)
        # The linker drops a function that nothing has asked for yet.
        code.get_function(symbol(compiled)).linkage = "weak_odr"
        _optimise(retargeted(code), machine, _FIRST_PASSES)
        # It is optimised alone, as functions that took in their callees would be too large.
        _optimise(code, machine)
        whole.link_in(code)
        for callee in callees.values():
            link(callee)

    for kernel, signature in signatures.items():
        link(compiled := compiled_for_kernels(kernel, signature))
        function = whole.get_function(symbol(compiled))
        entry = _entry(kernel.__name__, function, compiled.signature.return_type)
        whole.link_in(retargeted(llvm.parse_assembly(entry)))
    for value in (*whole.functions, *whole.global_variables):
        if not (value.is_declaration or value.name.startswith("entry.")):
            value.linkage = "internal"
    _optimise(whole, machine, _LAST_PASSES)
    return _without_custom_sections(machine.emit_object(whole))
