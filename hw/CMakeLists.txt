# Only ibverbs/ needs rdma-core. The decisions and explanations beside it build, and are tested,
# anywhere.
rdmalab_library(hw
  SOURCES capture.cpp doctor.cpp machine.cpp placement.cpp process.cpp sockets.cpp station.cpp
          tap.cpp threads.cpp
          explain/calls.cpp explain/completions.cpp explain/connections.cpp
          explain/explained_device.cpp
          explain/records.cpp explain/requests.cpp
          remote/borrower.cpp remote/launchers.cpp remote/lender.cpp remote/meeting.cpp
          remote/mirror.cpp remote/socket.cpp
  PUBLIC rdmalab::verbs_api)
target_compile_definitions(rdmalab_hw PRIVATE RDMALAB_VERSION="${PROJECT_VERSION}")

option(RDMALAB_IBVERBS "Use libibverbs and librdmacm if they are installed" ON)
if(RDMALAB_IBVERBS)
  # ibv_query_gid_ex came with rdma-core 32.
  pkg_check_modules(RDMA_CORE IMPORTED_TARGET libibverbs>=1.11 librdmacm)
endif()

if(RDMALAB_IBVERBS AND RDMA_CORE_FOUND)
  target_sources(rdmalab_hw PRIVATE ibverbs/backend.cpp ibverbs/convert.cpp ibverbs/device.cpp
                                    ibverbs/connection_manager.cpp ibverbs/survey.cpp)
  target_link_libraries(rdmalab_hw PRIVATE PkgConfig::RDMA_CORE)
else()
  target_sources(rdmalab_hw PRIVATE without_libibverbs.cpp)
endif()
