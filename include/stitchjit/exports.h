/* Exports: a program, its weights and its compiled kernels in one file.
 *
 * Any later release of the library opens one. So does libstitchjit_runtime, which has the same
 * functions but no compiler, and therefore runs only what was compiled into the file. An export
 * holds machine code: load only those that you would run as programs. */
#ifndef STITCHJIT_EXPORTS_H_
#define STITCHJIT_EXPORTS_H_

#include <stitchjit/core.h>
#include <stitchjit/programs.h>

#ifdef __cplusplus
extern "C" {
#endif

/* False in libstitchjit_runtime. */
SJ_API bool sj_has_compiler(void);

/* The values that one dynamic size of a program's inputs may take. */
typedef struct sj_size_range {
  /* The size's name, or that of an input and the number of its axis, as in "image:0". */
  const char* name;
  int64_t low, high; /* Both are included. */
  int64_t step;      /* From `low`. 0 means 1. */
  /* Null, or in place of the three numbers, a sum of sizes that have them: "past + 2*length + 1".
   */
  const char* formula;
} sj_size_range;

typedef struct sj_export_options {
  int64_t struct_size;
  const sj_size_range* ranges; /* One for each dynamic size. */
  int64_t range_count;
  /* What to compile for, separated by commas: "x86-64", "x86-64-v2", "x86-64-v3", "x86-64-v4",
   * "aarch64", "sm_70", "sm_80", "sm_90", or one of the last three with "+cublas". "host" is the
   * best of those for the program's device, and "none" stores only the program, which needs no
   * ranges. Null is "host", and on x86-64 also "x86-64-v3" and "x86-64-v4". */
  const char* targets;
} sj_export_options;

/* Plans and compiles the program for the sizes in the ranges, without running it. Over 4,096
 * combinations are searched, not all tried. It fails if the program refuses one that it tries, or
 * reads a size from its inputs' data. Whatever happens, the path holds either what it held or the
 * whole new file. `options` may be null. */
SJ_API sj_error* sj_program_export(const sj_program* program, const char* path,
                                   const sj_export_options* options);

typedef struct sj_load_options {
  int64_t struct_size;
  /* The one target whose kernels to use, or "none". Null takes the best that suits the device. */
  const char* target;
} sj_load_options;

/* Checks the whole file, and takes a private copy of it, so nothing that happens to the file later
 * affects the program. `options` may be null.
 *
 * A run with the file's kernels computes its inputs first, and starts all of its outputs before it
 * returns. Where there are none for the device, the release or the sizes, or where gradients are
 * recorded, the program runs as any other, and without a compiler that is an error. */
SJ_API sj_error* sj_program_load(sj_device* device, const char* path,
                                 const sj_load_options* options, sj_program** program);

/* The target whose kernels a loaded program uses, or null. It lives as long as the program. */
SJ_API const char* sj_program_target(const sj_program* program);

/* Lines for people to read: the inputs and outputs, and of an export its ranges and targets. */
SJ_API sj_error* sj_program_describe(const sj_program* program, sj_string** text);

#ifdef __cplusplus
}
#endif

#endif /* STITCHJIT_EXPORTS_H_ */
