"""The dtypes, errors, counters and settings that the bindings list, each with its documentation.

C numbers them by position, so a new entry goes last.
"""

# With the bytes in an element.
DTYPES = {
    "bool": (1, "One byte. Any value but 0 is true."),
    **{f"int{n}": (n // 8, f"A signed integer of {n} bits.") for n in (8, 16, 32, 64)},
    **{f"uint{n}": (n // 8, f"An unsigned integer of {n} bits.") for n in (8, 16, 32, 64)},
    "float16": (2, "IEEE half precision."),
    "bfloat16": (2, "The upper half of a float32."),
    "float32": (4, "IEEE single precision."),
    "float64": (8, "IEEE double precision."),
    "complex64": (8, "Two float32s: the real part, then the imaginary."),
    "complex128": (16, "Two float64s: the real part, then the imaginary."),
}

# With the class of Java's exception. Java and Node have no waiters or groups, and so lack two.
ERRORS = {
    "value": ("Value", "A bad shape, size, pointer, setting or file."),
    "type": ("Type", "A dtype that the op does not take."),
    "index": ("Index", "An index out of range. A bad index in a tensor is found at a sync."),
    "memory": ("Memory", "Out of memory. Unless a sync had started, the call can be retried."),
    "io": ("Io", "A file could not be read or written."),
    "internal": ("Internal", "A fault in the library."),
    "axis": ("Axis", "An axis that the tensor lacks."),
    "overflow": ("Overflow", "An integer scalar that does not fit the dtype."),
    "interrupted": ("", "The host's waiter gave up. The call can be retried."),
    "device": ("DeviceLost", "A GPU or its driver has failed. Other devices still work."),
    "group": ("", "Another rank has left or stopped, or MPI has failed."),
    "linalg": ("Linalg", "A matrix that is singular, or that cannot be factorised."),
}

COUNTERS = {
    "ops_recorded": "Primitives. A composed op records several.",
    "kernels_launched": "Also each op that runs unfused. One launch may serve many tensors.",
    "matmuls_run": "Matrix products.",
    "kernels_compiled": "First versions of kernels.",
    "kernels_specialised": "Later versions, for sizes or scalars that stay the same.",
    "kernels_loaded": "Kernels that came from the disk cache, and were not compiled.",
    "compile_nanoseconds": "For first versions, summed over threads.",
    "compile_waits": "Syncs whose work had to wait for the compiler.",
    "plans_built": "Traces that had to be planned.",
    "plan_hits": "Traces that found their plan in the cache.",
    "trace_cuts": "Traces that were run because they had grown long.",
    "buffers_allocated": "Results of syncs that got a new buffer.",
    "buffers_donated": "Results of syncs that took over an operand's buffer.",
    "bytes_live": "In buffers that are in use, and not in the allocator's pool.",
    "bytes_peak": "The most bytes that were ever live.",
    "collectives_run": "With other ranks. Each bucket of gradients counts as one.",
    "collective_bytes": "Of the tensors that were given to collectives.",
    "bytes_written": "To arrays in memory, by kernels and the copies between them.",
    "ops_run_singly": "Primitives that a sync ran one by one, without a plan.",
    "traces_rolled": "Long traces that were split into the turns of their loops.",
}

# With the type in C, and the type in Java. Java has no groups, and so lacks the settings for MPI.
SETTINGS = {
    "device": ("const char*", "String", "The default device, by name."),
    "cache_dir": ("const char*", "String", "The folder of compiled kernels, or `off`."),
    "log": ("const char*", "String", "What to write to standard error, such as `misses,plans`."),
    "profile": ("const char*", "String", "The file for a timeline."),
    "hot_kernels": ("const char*", "String", "One of `tune`, `specialise` and `off`."),
    "num_threads": ("int32_t", "int", "How many threads the CPU's kernels use."),
    "check": ("int32_t", "boolean", "Whether to compare every plan with the reference evaluator."),
    "cublas": ("const char*", "String", "One of `on`, `tf32` and `off`."),
    "cpu_devices": ("int64_t", "int", "How many devices to split the CPU into."),
    "mpi_plugin": ("const char*", "", "The plug-in for MPI, or `off`."),
    "mpi_timeout": ("int64_t", "", "The seconds that a collective waits for other processes."),
}
