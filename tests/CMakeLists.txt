find_package(GTest CONFIG REQUIRED)
include(GoogleTest)

# Tests take longer to optimize than to run.
function(test_settings target)
  target_include_directories(${target} PRIVATE ${PROJECT_SOURCE_DIR} ${PROJECT_SOURCE_DIR}/include)
  target_link_libraries(${target} PRIVATE stitchjit_ir GTest::gmock_main)
  target_compile_options(${target} PRIVATE -O0 -Wno-missing-field-initializers)
  target_precompile_headers(${target} PRIVATE ${PROJECT_SOURCE_DIR}/tests/support/testing.h)
endfunction()

add_library(test_support OBJECT
  support/graph_parser.cc support/random_program.cc support/random_steps.cc support/testing.cc)
test_settings(test_support)

# The conformance suite uses only the public interface, and runs on the default device.
add_library(conformance_suite OBJECT
  conformance/programs_test.cc conformance/schedules_test.cc
  capture/attention_test.cc capture/autodiff_test.cc capture/complex_test.cc
  capture/convolution_test.cc capture/fft_test.cc capture/ops_test.cc capture/segments_test.cc
  capture/selection_test.cc capture/training_test.cc jit/numerics_test.cc optimizer/fusion_test.cc)
test_settings(conformance_suite)

add_executable(stitchjit_conformance)
target_link_libraries(stitchjit_conformance PRIVATE
  conformance_suite test_support stitchjit::stitchjit stitchjit_ir GTest::gmock_main)

add_executable(stitchjit_tests
  ir/ir_test.cc
  devices/devices_test.cc devices/reduce_test.cc devices/packed_weights_test.cc
  devices/process_test.cc devices/transfers_test.cc
  optimizer/chains_test.cc optimizer/passes_test.cc
  jit/caches_test.cc jit/failing_compiles_test.cc jit/hot_kernels_test.cc jit/other_processors_test.cc
  jit/math_test.cc jit/random_programs_test.cc
  capture/collectives_test.cc capture/custom_test.cc capture/memory_test.cc
  capture/nan_sign_test.cc capture/programs_test.cc capture/sync_test.cc capture/threads_test.cc
  capture/routines_test.cc capture/views_test.cc
  formats/exchange_test.cc
  bindings_c/errors_test.cc bindings_c/handles_test.cc bindings_c/settings_test.cc
  bindings_c/shortcuts_test.cc)
test_settings(stitchjit_tests)
target_include_directories(stitchjit_tests SYSTEM PRIVATE ${LLVM_INCLUDE_DIRS})
llvm_map_components_to_libnames(code_generators AArch64 X86)
stitchjit_stand_ins(stitchjit_tests AArch64 X86 ${STITCHJIT_LLVM_TARGETS})
target_link_libraries(stitchjit_tests PRIVATE
  conformance_suite test_support stitchjit_bindings_c stitchjit_with_compiler ${code_generators})

add_executable(run_cases bindings_common/run_cases.c)
target_link_libraries(run_cases PRIVATE stitchjit::stitchjit ${CMAKE_DL_LIBS})

add_library(test_plugin MODULE bindings_common/plugin.c)
target_include_directories(test_plugin PRIVATE ${PROJECT_SOURCE_DIR}/include)

if(TARGET stitchjit_bindings_common)
  add_executable(requests_test bindings_common/requests_test.cc)
  target_link_libraries(requests_test PRIVATE stitchjit_bindings_common GTest::gmock_main)
  gtest_discover_tests(requests_test DISCOVERY_MODE PRE_TEST)
endif()

set(hermetic "STITCHJIT_CACHE_DIR=off")
gtest_discover_tests(stitchjit_tests DISCOVERY_MODE PRE_TEST DISCOVERY_TIMEOUT 60
                     PROPERTIES TIMEOUT 3000)

add_executable(train_text_test examples/train_text_test.c)
target_include_directories(train_text_test PRIVATE ${PROJECT_SOURCE_DIR})
target_link_libraries(train_text_test PRIVATE stitchjit::stitchjit m)

function(script_test name)
  add_test(NAME ${name} COMMAND ${ARGN} WORKING_DIRECTORY ${PROJECT_SOURCE_DIR})
  set_tests_properties(${name} PROPERTIES ENVIRONMENT ${hermetic})
endfunction()

script_test(Demo.IsCausal train_text_test causality LICENSE)
script_test(Demo.ReadsTheLossEarlyForFree
            env STITCHJIT_TIERS=fused $<TARGET_FILE:train_text_test> early_read LICENSE)
script_test(Demo.RefusesBadFiles bash tests/examples/demo.sh bad_files $<TARGET_FILE:train_text>)
script_test(Architecture.IncludesPointDown bash tests/package/layers.sh)
if(NOT STITCHJIT_SANITIZE)
  script_test(Demo.Learns bash tests/examples/demo.sh learns $<TARGET_FILE:train_text>)
  set_tests_properties(Demo.Learns PROPERTIES RUN_SERIAL TRUE)
  script_test(Package.ExportsOnlyTheInterface bash tests/package/symbols.sh $<TARGET_FILE:stitchjit>)
  script_test(Package.RuntimeHasTheSameInterface
              bash tests/package/symbols.sh $<TARGET_FILE:stitchjit_runtime>)
  script_test(Package.InstallsForCMakeAndPkgConfig bash tests/package/install.sh ${PROJECT_BINARY_DIR})

  add_executable(other_llvm_test package/other_llvm_test.c)
  target_include_directories(other_llvm_test PRIVATE ${PROJECT_SOURCE_DIR}/include)
  target_link_libraries(other_llvm_test PRIVATE ${CMAKE_DL_LIBS})
  foreach(order before after)
    script_test(Package.LoadsAnotherLlvm.${order}
                other_llvm_test ${order} $<TARGET_FILE:stitchjit> $<TARGET_FILE:LLVM>)
  endforeach()
endif()

add_subdirectory(faults)

if(STITCHJIT_VENDOR_PACKAGES)
  add_subdirectory(gpu)
endif()
