if(NOT TARGET rdmalab-shim)
  return()
endif()

rdmalab_library(fuzz_targets
  SOURCES fabrics.cpp guest_script.cpp guests.cpp lessons.cpp management.cpp pretend_program.cpp
          remote.cpp targets.cpp traces.cpp wire.cpp
  PUBLIC rdmalab::trace
  PRIVATE rdmalab::guest rdmalab::hw rdmalab::lessons rdmalab::panels rdmalab::traffic)
rdmalab_unoptimised(rdmalab_fuzz_targets)
target_compile_definitions(rdmalab_fuzz_targets PRIVATE RDMALAB_SOURCE_DIR="${PROJECT_SOURCE_DIR}")

rdmalab_test(fuzz SOURCES replay_test.cpp LIBRARIES rdmalab::fuzz_targets)

# Only the preset `fuzz` can link it, but clang-tidy must know how it is compiled.
rdmalab_program(fuzzer SOURCES fuzzer.cpp mutator.cpp LIBRARIES rdmalab::fuzz_targets)
set_target_properties(fuzzer PROPERTIES EXCLUDE_FROM_ALL ON)
if(RDMALAB_FUZZ)
  target_compile_options(fuzzer PRIVATE -O1 -fno-sanitize=fuzzer-no-link)
  target_link_options(fuzzer PRIVATE -fsanitize=fuzzer)
  # Every target spends most of its time in these, and they are small.
  target_compile_options(rdmalab_base PRIVATE -O1)
  target_compile_options(rdmalab_wire PRIVATE -O1)
endif()
