"""The CPU that kernels are compiled for."""

import os
from dataclasses import dataclass
from functools import cache

import llvmlite.binding as llvm
import numpy as np
from numpy.typing import DTypeLike

from cs_control.errors import InputError


@dataclass(frozen=True)
class Target:
    cpu: str
    features: str

    def lanes(self, dtype: DTypeLike) -> int:
        """How many numbers of this type fill the widest vector register."""
        enabled = self.features.split(",")
        register_bytes = 64 if "+avx512f" in enabled else 32 if "+avx" in enabled else 16
        return register_bytes // np.dtype(dtype).itemsize

    def machine(self) -> llvm.TargetMachine:
        llvm.initialize_native_target()
        llvm.initialize_native_asmprinter()
        return llvm.Target.from_default_triple().create_target_machine(
            cpu=self.cpu, features=self.features, opt=3, jit=True
        )


@cache
def host() -> Target:
    """This CPU. `CS_CONTROL_SIMD=avx2` leaves AVX-512 unused, to measure narrower machines."""
    limit = os.environ.get("CS_CONTROL_SIMD", "")
    if limit not in ("", "avx2"):
        raise InputError(f"CS_CONTROL_SIMD is {limit!r}; it can only be 'avx2' or unset")
    features = llvm.get_host_cpu_features()
    if limit:
        features.update({name: False for name in features if name.startswith(("avx512", "avx10"))})
    return Target(llvm.get_host_cpu_name(), features.flatten())
