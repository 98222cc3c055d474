set(fuzzed every_op.cc fuzz_targets.cc)
set(library stitchjit_bindings_c stitchjit_with_compiler stitchjit_gen)
include_directories(SYSTEM ${STITCHJIT_XXHASH})
add_compile_definitions(STITCHJIT_SOURCE_DIR="${PROJECT_SOURCE_DIR}")

if(STITCHJIT_SANITIZE MATCHES fuzzer)
  add_executable(stitchjit_fuzz ${fuzzed} fuzz_main.cc ../support/graph_parser.cc
                                ../support/random_steps.cc)
  stitchjit_stand_ins(stitchjit_fuzz ${STITCHJIT_LLVM_TARGETS})
  target_link_libraries(stitchjit_fuzz PRIVATE ${library})
  target_compile_options(stitchjit_fuzz PRIVATE -Wno-missing-field-initializers)
  target_link_options(stitchjit_fuzz PRIVATE -fsanitize=fuzzer)
endif()

add_executable(stitchjit_faults ${fuzzed}
  allocation_test.cc fuzz_test.cc huge_test.cc interposers.cc limits_test.cc soak_test.cc stress.cc
  stress_test.cc writing_test.cc)
test_settings(stitchjit_faults)
stitchjit_stand_ins(stitchjit_faults ${STITCHJIT_LLVM_TARGETS})
target_link_libraries(stitchjit_faults PRIVATE test_support ${library})
# See interposers.cc.
target_link_options(stitchjit_faults PRIVATE LINKER:--wrap=write LINKER:--wrap=_Znwm
  LINKER:--wrap=_ZN9stitchjit7devices8HeadroomC1Ev LINKER:--wrap=_ZN9stitchjit7devices8HeadroomD1Ev
  LINKER:--wrap=_ZN9stitchjit7devices9Allocator11TryAllocateElb
  LINKER:--wrap=_ZN9stitchjit7devices15TryAllocateTinyEl
  LINKER:--wrap=_ZN9stitchjit7devices6Device5ArenaEl)

gtest_discover_tests(stitchjit_faults DISCOVERY_MODE PRE_TEST DISCOVERY_TIMEOUT 60 TEST_PREFIX Faults.
                     NO_PRETTY_VALUES PROPERTIES LABELS faults TIMEOUT 3000)

# The ways in which tensor compilers are known to fail. Those of the disk cache are above.
set(hazards
  Numerics.* LongSums.* Tape.* RandomNumbers.* Signature.* LateErrors.* Growth.A* Mutation.Host*
  Mutation.AnOverlapping* Mutation.Recorded* Ops.Joining*)

# fault_tests(NAME ENVIRONMENT PROGRAM FILTER...): each filter must match something.
function(fault_tests name environment program)
  foreach(filter IN LISTS ARGN)
    string(REPLACE * "" part ${filter})
    add_test(NAME Faults.${name}.${part} COMMAND ${program} --gtest_brief=1 --gtest_filter=${filter})
    set_tests_properties(Faults.${name}.${part} PROPERTIES LABELS faults TIMEOUT 3000
      ENVIRONMENT "${hermetic};${environment}" FAIL_REGULAR_EXPRESSION " 0 tests from")
  endforeach()
endfunction()

set(pocl "STITCHJIT_DEVICE=opencl:0;POCL_CACHE_DIR=${PROJECT_BINARY_DIR}/tests/gpu/pocl")
# A GPU copies what it borrows, and its forked child is refused, as tests/gpu checks.
fault_tests(Hazards "" stitchjit_tests ${hazards} Mutation.NothingIsKept* Process.*Fork* Disk.* KernelCache.*)
fault_tests(Fused STITCHJIT_TIERS=fused stitchjit_faults Training/Allocations*)
fault_tests(OpenCl.Hazards "${pocl}" stitchjit_tests ${hazards})
fault_tests(OpenCl "${pocl}" stitchjit_faults KernelsOnDisk.* Training/Allocations*)
fault_tests(OpenCl.Slow "${pocl}" stitchjit_tests Ulps/Math.*)
fault_tests(OpenCl.Slow "${pocl}" stitchjit_faults Stress.Random* Soak.Training*)
if(TARGET other_llvm_test)
  add_dependencies(stitchjit_faults other_llvm_test)
  add_test(NAME Faults.OpenCl.AnotherLlvm
           COMMAND other_llvm_test before $<TARGET_FILE:stitchjit> $<TARGET_FILE:LLVM>)
  set_tests_properties(Faults.OpenCl.AnotherLlvm PROPERTIES LABELS faults ENVIRONMENT "${hermetic};${pocl}")
endif()
