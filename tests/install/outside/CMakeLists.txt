# Someone else's project. With -DRDMALAB_URL=... it fetches rdmalab; otherwise it finds it.
cmake_minimum_required(VERSION 3.22)
project(outside LANGUAGES CXX)

if(RDMALAB_URL)
  include(FetchContent)
  FetchContent_Declare(rdmalab GIT_REPOSITORY ${RDMALAB_URL} GIT_TAG ${RDMALAB_TAG})
  FetchContent_MakeAvailable(rdmalab)
else()
  find_package(rdmalab 1.0 REQUIRED)
endif()

add_executable(rdma_write rdma_write.cpp)
target_link_libraries(rdma_write PRIVATE rdmalab::rdmalab)
target_compile_options(rdma_write PRIVATE -Wall -Wextra -Werror)

add_library(plugin SHARED rdma_write.cpp)
target_link_libraries(plugin PRIVATE rdmalab::rdmalab)
