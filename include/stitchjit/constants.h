/* Errors, dtypes, settings, counters.
 *
 * Generated from schema/. Do not edit. */
#ifndef STITCHJIT_CONSTANTS_H_
#define STITCHJIT_CONSTANTS_H_

#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

enum {
  SJ_OK = 0,                /* No error. */
  SJ_ERROR_VALUE = 1,       /* A bad shape, size, pointer, setting or file. */
  SJ_ERROR_TYPE = 2,        /* A dtype that the op does not take. */
  SJ_ERROR_INDEX = 3,       /* An index out of range. A bad index in a tensor is found at a sync. */
  SJ_ERROR_MEMORY = 4,      /* Out of memory. Unless a sync had started, the call can be retried. */
  SJ_ERROR_IO = 5,          /* A file could not be read or written. */
  SJ_ERROR_INTERNAL = 6,    /* A fault in the library. */
  SJ_ERROR_AXIS = 7,        /* An axis that the tensor lacks. */
  SJ_ERROR_OVERFLOW = 8,    /* An integer scalar that does not fit the dtype. */
  SJ_ERROR_INTERRUPTED = 9, /* The host's waiter gave up. The call can be retried. */
  SJ_ERROR_DEVICE = 10,     /* A GPU or its driver has failed. Other devices still work. */
  SJ_ERROR_GROUP = 11,      /* Another rank has left or stopped, or MPI has failed. */
  SJ_ERROR_LINALG = 12      /* A matrix that is singular, or that cannot be factorised. */
};

typedef int32_t sj_dtype;
enum {
  SJ_NO_DTYPE = 0,   /* Where a dtype is optional: the op's default. */
  SJ_BOOL = 1,       /* One byte. Any value but 0 is true. */
  SJ_INT8 = 2,       /* A signed integer of 8 bits. */
  SJ_INT16 = 3,      /* A signed integer of 16 bits. */
  SJ_INT32 = 4,      /* A signed integer of 32 bits. */
  SJ_INT64 = 5,      /* A signed integer of 64 bits. */
  SJ_UINT8 = 6,      /* An unsigned integer of 8 bits. */
  SJ_UINT16 = 7,     /* An unsigned integer of 16 bits. */
  SJ_UINT32 = 8,     /* An unsigned integer of 32 bits. */
  SJ_UINT64 = 9,     /* An unsigned integer of 64 bits. */
  SJ_FLOAT16 = 10,   /* IEEE half precision. */
  SJ_BFLOAT16 = 11,  /* The upper half of a float32. */
  SJ_FLOAT32 = 12,   /* IEEE single precision. */
  SJ_FLOAT64 = 13,   /* IEEE double precision. */
  SJ_COMPLEX64 = 14, /* Two float32s: the real part, then the imaginary. */
  SJ_COMPLEX128 = 15 /* Two float64s: the real part, then the imaginary. */
};

typedef struct sj_context_options {
  int64_t struct_size;
  const char* device;      /* The default device, by name. */
  const char* cache_dir;   /* The folder of compiled kernels, or `off`. */
  const char* log;         /* What to write to standard error, such as `misses,plans`. */
  const char* profile;     /* The file for a timeline. */
  const char* hot_kernels; /* One of `tune`, `specialise` and `off`. */
  int32_t num_threads;     /* How many threads the CPU's kernels use. */
  int32_t check;           /* Whether to compare every plan with the reference evaluator. */
  const char* cublas;      /* One of `on`, `tf32` and `off`. */
  int64_t cpu_devices;     /* How many devices to split the CPU into. */
  const char* mpi_plugin;  /* The plug-in for MPI, or `off`. */
  int64_t mpi_timeout;     /* The seconds that a collective waits for other processes. */
} sj_context_options;

typedef struct sj_stats {
  int64_t struct_size;
  int64_t ops_recorded;        /* Primitives. A composed op records several. */
  int64_t kernels_launched;    /* Also each op that runs unfused. One launch may serve many tensors. */
  int64_t matmuls_run;         /* Matrix products. */
  int64_t kernels_compiled;    /* First versions of kernels. */
  int64_t kernels_specialised; /* Later versions, for sizes or scalars that stay the same. */
  int64_t kernels_loaded;      /* Kernels that came from the disk cache, and were not compiled. */
  int64_t compile_nanoseconds; /* For first versions, summed over threads. */
  int64_t compile_waits;       /* Syncs whose work had to wait for the compiler. */
  int64_t plans_built;         /* Traces that had to be planned. */
  int64_t plan_hits;           /* Traces that found their plan in the cache. */
  int64_t trace_cuts;          /* Traces that were run because they had grown long. */
  int64_t buffers_allocated;   /* Results of syncs that got a new buffer. */
  int64_t buffers_donated;     /* Results of syncs that took over an operand's buffer. */
  int64_t bytes_live;          /* In buffers that are in use, and not in the allocator's pool. */
  int64_t bytes_peak;          /* The most bytes that were ever live. */
  int64_t collectives_run;     /* With other ranks. Each bucket of gradients counts as one. */
  int64_t collective_bytes;    /* Of the tensors that were given to collectives. */
  int64_t bytes_written;       /* To arrays in memory, by kernels and the copies between them. */
  int64_t ops_run_singly;      /* Primitives that a sync ran one by one, without a plan. */
  int64_t traces_rolled;       /* Long traces that were split into the turns of their loops. */
} sj_stats;

#ifdef __cplusplus
}
#endif

#endif /* STITCHJIT_CONSTANTS_H_ */
