# How every target of the project is declared.

option(RDMALAB_PCH "Precompile the standard headers, which saves a third of the build" OFF)

function(rdmalab_set_options target)
  target_compile_features(${target} PUBLIC cxx_std_20)
  target_compile_options(${target} PRIVATE -Wall -Wextra -Wpedantic -Wshadow -Wconversion
                                           -Wno-sign-conversion)
  if(RDMALAB_WERROR)
    target_compile_options(${target} PRIVATE -Werror)
  endif()
  if(RDMALAB_SANITIZE)
    target_compile_options(${target} PRIVATE -fsanitize=address,undefined -fno-sanitize-recover=all)
    target_link_options(${target} PUBLIC -fsanitize=address,undefined)
  endif()
endfunction()

# A precompiled header fits only code that is optimised as it was, so each `kind` has its own.
# Further arguments are the compiler options of that kind.
function(rdmalab_precompile target kind)
  if(NOT RDMALAB_PCH)
    return()
  endif()
  set(headers rdmalab_headers_${kind})
  if(NOT TARGET ${headers})
    file(CONFIGURE OUTPUT ${PROJECT_BINARY_DIR}/no_code.cpp CONTENT "")
    add_library(${headers} OBJECT ${PROJECT_BINARY_DIR}/no_code.cpp)
    rdmalab_set_options(${headers})
    target_compile_options(${headers} PRIVATE ${ARGN})
    target_precompile_headers(${headers} PRIVATE <algorithm> <array> <chrono> <deque> <filesystem>
      <functional> <map> <memory> <mutex> <optional> <ranges> <set> <span> <sstream> <string>
      <unordered_map> <variant> <vector>)
  endif()
  target_precompile_headers(${target} REUSE_FROM ${headers})
  # One that does not fit is only slower.
  target_compile_options(${target} PRIVATE -Wno-error=invalid-pch)
endfunction()

function(rdmalab_configure target)
  rdmalab_set_options(${target})
  rdmalab_precompile(${target} usual)
endfunction()

# For tests, which take far longer to optimise than to run.
function(rdmalab_unoptimised target)
  target_compile_options(${target} PRIVATE -O0)
  rdmalab_precompile(${target} unoptimised -O0)
endfunction()

# rdmalab_library(NAME SOURCES ... [PUBLIC libraries...] [PRIVATE libraries...])
# makes rdmalab_NAME, also known as rdmalab::NAME.
function(rdmalab_library name)
  cmake_parse_arguments(arg "" "" "SOURCES;PUBLIC;PRIVATE" ${ARGN})
  add_library(rdmalab_${name} STATIC ${arg_SOURCES})
  add_library(rdmalab::${name} ALIAS rdmalab_${name})
  target_include_directories(rdmalab_${name} PUBLIC $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}>)
  target_link_libraries(rdmalab_${name} PUBLIC ${arg_PUBLIC} PRIVATE ${arg_PRIVATE})
  rdmalab_configure(rdmalab_${name})
endfunction()

# rdmalab_program(TARGET SOURCES ... LIBRARIES ...)
function(rdmalab_program target)
  cmake_parse_arguments(arg "" "" "SOURCES;LIBRARIES" ${ARGN})
  add_executable(${target} ${arg_SOURCES})
  target_link_libraries(${target} PRIVATE ${arg_LIBRARIES})
  rdmalab_configure(${target})
endfunction()
