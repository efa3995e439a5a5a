rdmalab_test(api SOURCES examples_test.cpp testbed_test.cpp LIBRARIES rdmalab::hw rdmalab::rdmalab)
# These also include our own headers, so they take the public ones from the tree, not their copies.
target_include_directories(test_api BEFORE PRIVATE ${PROJECT_SOURCE_DIR}/include)
target_compile_definitions(test_api PRIVATE
  RDMALAB_EXAMPLES="$<TARGET_FILE_DIR:example_rdma_write>")
add_dependencies(test_api
  example_rdma_write example_connect_by_address example_counter_under_loss example_sockets)
rdmalab_softroce_test(api --test-suite=softroce)

# What version 1 promises, built as another project would build it. With it, each header that a
# user may include is compiled alone.
set(lone_headers "")
foreach(header hw sim testbed verbs version)
  file(CONFIGURE OUTPUT only_${header}.cpp CONTENT "#include <rdmalab/${header}.hpp>\n")
  list(APPEND lone_headers ${CMAKE_CURRENT_BINARY_DIR}/only_${header}.cpp)
endforeach()
rdmalab_program(api_v1 SOURCES v1.cpp ${lone_headers} LIBRARIES rdmalab::rdmalab)
rdmalab_unoptimised(api_v1)
target_compile_options(api_v1 PRIVATE -Wsign-conversion -Wold-style-cast -Wnon-virtual-dtor)
set_target_properties(api_v1 PROPERTIES UNITY_BUILD OFF)
add_test(NAME api_v1 COMMAND api_v1)
