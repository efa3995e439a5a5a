find_package(doctest REQUIRED)
find_package(rapidcheck REQUIRED)

add_subdirectory(support)

# rdmalab_test(NAME SOURCES ... LIBRARIES ...) makes the program test_NAME, and a test that runs it.
function(rdmalab_test name)
  cmake_parse_arguments(arg "" "" "SOURCES;LIBRARIES" ${ARGN})
  rdmalab_program(test_${name} SOURCES ${arg_SOURCES} LIBRARIES rdmalab::test_support ${arg_LIBRARIES})
  # Tests take far longer to optimise than to run.
  target_compile_options(test_${name} PRIVATE -O0)
  add_test(NAME ${name} COMMAND test_${name})
endfunction()

foreach(folder core verbs_api sim hw lessons views gui cli)
  add_subdirectory(${folder})
endforeach()
