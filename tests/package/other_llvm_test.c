/* Loads the shared LLVM, with its symbols global, before or after stitchjit, and uses both.
 * Usage: other_llvm_test (before | after) LIBSTITCHJIT LIBLLVM */
#include <dlfcn.h>
#include <stdio.h>
#include <stdlib.h>
#include <stitchjit/stitchjit.h>
#include <string.h>

static void* must(void* loaded) {
  if (loaded) return loaded;
  fprintf(stderr, "%s\n", dlerror());
  exit(1);
}

#define CALL(library, name) ((__typeof__(name)*)must(dlsym(library, #name)))

void* LLVMContextCreate(void);
void LLVMContextDispose(void* context);

static void use_llvm(const char* path) {
  void* llvm = must(dlopen(path, RTLD_NOW | RTLD_GLOBAL));
  CALL(llvm, LLVMContextDispose)(CALL(llvm, LLVMContextCreate)());
}

static bool stitchjit_computes(const char* path) {
  void* sj = must(dlopen(path, RTLD_NOW | RTLD_LOCAL));
  sj_context* context;
  if (CALL(sj, sj_context_create)(NULL, &context)) return false;
  sj_scope* s = CALL(sj, sj_scope_create)(context);
  sj_tensor* y = CALL(sj, sj_sqrt)(s, CALL(sj, sj_scalar_f64)(s, 9));
  double value = 0;
  return !CALL(sj, sj_tensor_read)(y, &value, sizeof value) && value == 3 && dlclose(sj) == 0;
}

int main(int argc, char** argv) {
  if (argc != 4) return 2;
  if (strcmp(argv[1], "after") == 0 && !stitchjit_computes(argv[2])) return 1;
  use_llvm(argv[3]);
  return stitchjit_computes(argv[2]) ? 0 : 1;
}
