find_package(doctest REQUIRED)
find_package(rapidcheck REQUIRED)

# How a test program says that nothing failed, but that some case could not run.
set(skip_status 77)
set(left_out softroce)
if(RDMALAB_SANITIZE)
  # These cases take the same paths as shorter ones, for minutes when nothing is optimised.
  set(left_out softroce,long)
endif()
add_subdirectory(support)
include(${PROJECT_SOURCE_DIR}/cmake/softroce.cmake)

# rdmalab_test(NAME SOURCES ... LIBRARIES ...) makes the program test_NAME, and a test that runs it.
function(rdmalab_test name)
  cmake_parse_arguments(arg "" "" "SOURCES;LIBRARIES" ${ARGN})
  rdmalab_program(test_${name} SOURCES ${arg_SOURCES} LIBRARIES rdmalab::test_support ${arg_LIBRARIES})
  rdmalab_unoptimised(test_${name})
  add_test(NAME ${name} COMMAND test_${name} --test-suite-exclude=${left_out})
  set_tests_properties(${name} PROPERTIES SKIP_RETURN_CODE ${skip_status})
endfunction()

foreach(folder core fabric verbs_api api links ethernet agent subnet adapter sim roce tcpip tcp hw
               conformance lessons bench traffic flow compare runs views gui cli docs guest formats fuzz)
  add_subdirectory(${folder})
endforeach()
