cmake_minimum_required(VERSION 3.22)
project(rdmalab VERSION 1.0.0 LANGUAGES CXX
        DESCRIPTION "Learn RDMA, and test RDMA code without hardware")

option(RDMALAB_PROGRAM "Build the rdmalab command too, and not only the library" ${PROJECT_IS_TOP_LEVEL})
option(RDMALAB_INSTALL "Make the rules for cmake --install and CPack" ${PROJECT_IS_TOP_LEVEL})
option(RDMALAB_TESTS "Build the tests, examples and benchmarks" ${PROJECT_IS_TOP_LEVEL})
option(RDMALAB_WERROR "Treat warnings as errors" OFF)
option(RDMALAB_SANITIZE "Build with AddressSanitizer and UBSan" OFF)
option(RDMALAB_FUZZ "With the sanitizers and clang, also build the fuzzer" OFF)

if(PROJECT_IS_TOP_LEVEL AND NOT CMAKE_BUILD_TYPE)
  set(CMAKE_BUILD_TYPE Release CACHE STRING "Build type" FORCE)
endif()
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_CXX_SCAN_FOR_MODULES OFF)
# Compiling each target as one unit is several times quicker.
if(NOT DEFINED CMAKE_UNITY_BUILD)
  set(CMAKE_UNITY_BUILD ON)
  set(CMAKE_UNITY_BUILD_BATCH_SIZE 0)
endif()

include(GNUInstallDirs)
include(cmake/targets.cmake)
find_package(PkgConfig REQUIRED)

# Each folder may depend only on those above it.
add_subdirectory(core)
add_subdirectory(profiles)
add_subdirectory(verbs_api)
add_subdirectory(sim)
add_subdirectory(hw)
if(RDMALAB_PROGRAM)
  add_subdirectory(lessons)
endif()
add_subdirectory(views)
add_subdirectory(library)
include(cmake/library.cmake)

# No simulated packet passes through these, so a quick first build matters more than the last bit of speed.
foreach(target fabric hw messages rdmalab)
  target_compile_options(rdmalab_${target} PRIVATE $<$<CONFIG:Release>:-O1>)
endforeach()

if(NOT RDMALAB_PROGRAM)
  return()
endif()

add_subdirectory(gui)
add_subdirectory(cli)
if(RDMALAB_INSTALL)
  add_subdirectory(packaging)
endif()
# It needs none of the tests' libraries, and is built only when asked for.
add_subdirectory(bench/speed EXCLUDE_FROM_ALL)

# Nor through these.
foreach(target flow traffic views)
  target_compile_options(rdmalab_${target} PRIVATE $<$<CONFIG:Release>:-O1>)
endforeach()
foreach(target guest lessons compare programs bench_views compare_views traffic_views terminal panels
               workbench gui window)
  target_compile_options(rdmalab_${target} PRIVATE $<$<CONFIG:Release>:-Og>)
endforeach()
target_compile_options(rdmalab PRIVATE $<$<CONFIG:Release>:-Og>)

if(RDMALAB_TESTS)
  enable_testing()
  enable_language(C)
  add_subdirectory(examples)
  add_subdirectory(bench)
  add_subdirectory(tests)
endif()
