# rdmalab::rdmalab, the one target for other projects. All that it is made of is linked privately,
# so that they get none of our folders or flags: only the headers that cmake/library.cmake lists.
find_package(tl-expected REQUIRED)

add_library(rdmalab_rdmalab STATIC hardware.cpp simulator.cpp testbed.cpp)
add_library(rdmalab::rdmalab ALIAS rdmalab_rdmalab)
rdmalab_configure(rdmalab_rdmalab)
target_include_directories(rdmalab_rdmalab PRIVATE ${PROJECT_SOURCE_DIR}/include)
target_link_libraries(rdmalab_rdmalab
  PUBLIC tl::expected
  PRIVATE rdmalab::hw rdmalab::messages rdmalab::sim)
# In separate units, a program that only simulates takes in nothing of hardware's.
set_target_properties(rdmalab_rdmalab PROPERTIES
  OUTPUT_NAME rdmalab EXPORT_NAME rdmalab UNITY_BUILD OFF)
