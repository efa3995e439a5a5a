# How every target of the project is declared.

function(rdmalab_configure target)
  target_compile_features(${target} PUBLIC cxx_std_20)
  target_compile_options(${target} PRIVATE -Wall -Wextra -Wpedantic -Wshadow -Wconversion
                                           -Wno-sign-conversion)
  # When it optimises, g++ 12 gives these for correct uses of std::optional and std::string.
  target_compile_options(${target} PRIVATE
    "$<$<AND:$<CXX_COMPILER_ID:GNU>,$<CONFIG:Release>>:-Wno-maybe-uninitialized;-Wno-restrict>")
  # clang 19 gives this inside libstdc++ 12's stable_sort.
  target_compile_options(${target} PRIVATE $<$<CXX_COMPILER_ID:Clang>:-Wno-deprecated-declarations>)
  if(RDMALAB_WERROR)
    target_compile_options(${target} PRIVATE -Werror)
  endif()
  if(RDMALAB_SANITIZE)
    target_compile_options(${target} PRIVATE -fsanitize=address,undefined -fno-sanitize-recover=all)
    # These guard every use of a pointer, which is slow to build and adds little to ASan.
    target_compile_options(${target} PRIVATE -fno-sanitize=null,alignment,pointer-overflow,vptr
                                             $<$<CXX_COMPILER_ID:Clang>:-fno-sanitize=function>)
    target_link_options(${target} PUBLIC -fsanitize=address,undefined)
    if(RDMALAB_FUZZ)
      target_compile_options(${target} PRIVATE -fsanitize=fuzzer-no-link)
    endif()
  endif()
endfunction()

# For tests, which take far longer to optimise than to run.
function(rdmalab_unoptimised target)
  target_compile_options(${target} PRIVATE -O0)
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

# A C program against rdma-core, built as its developer would build it for `rdmalab run`.
function(rdmalab_verbs_program target source)
  add_executable(${target} ${source})
  target_compile_definitions(${target} PRIVATE _GNU_SOURCE)
  target_compile_options(${target} PRIVATE -O0 -g -UNDEBUG -Wall -Wextra
                                           $<$<BOOL:${RDMALAB_WERROR}>:-Werror>)
  target_link_libraries(${target} PRIVATE ibverbs rdmacm pthread)
endfunction()
