rdmalab_library(test_support
  SOURCES main.cpp support.cpp
  PUBLIC rdmalab::base doctest::doctest rapidcheck)
target_compile_options(rdmalab_test_support PRIVATE -O0)
target_compile_definitions(rdmalab_test_support PRIVATE
  RDMALAB_SOURCE_DIR="${PROJECT_SOURCE_DIR}" RDMALAB_SKIP_STATUS=${skip_status})
