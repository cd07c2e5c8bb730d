"""The processor that code is compiled for."""

import os
import re
from typing import Any

import llvmlite.binding as llvm


def identity() -> tuple[str, str]:
    """The name and the features of the processor, which Numba's variables override."""
    return (
        os.environ.get("NUMBA_CPU_NAME", llvm.get_host_cpu_name()),
        os.environ.get("NUMBA_CPU_FEATURES", llvm.get_host_cpu_features().flatten()),
    )


def has_wide_vectors() -> bool:
    return "+avx512f" in identity()[1].split(",")


def has_fused_multiply_add() -> bool:
    """Only older x86 processors lack it."""
    name, features = identity()
    if not llvm.get_process_triple().startswith("x86"):
        return True
    # Numba's variables may name a processor, and then its features go without saying.
    fused = re.match("haswell|broadwell|skylake|.*lake|znver|x86-64-v[34]", name)
    return "+fma" in features.split(",") or bool(fused and "-fma" not in features.split(","))


def target() -> Any:
    llvm.initialize_native_target()
    llvm.initialize_native_asmprinter()
    target = llvm.Target.from_triple(llvm.get_process_triple())
    relocation = "static" if target.name.startswith("x86") else "default"
    return target.create_target_machine(
        *identity(), opt=3, reloc=relocation, codemodel="jitdefault", jit=True
    )
