# What other projects get of rdmalab::rdmalab, by FetchContent or installed.

# The headers of include/rdmalab, and all of ours that they include. To add one is to promise it.
set(entry_headers hw.hpp rdmalab.hpp sim.hpp testbed.hpp verbs.hpp)
set(inner_headers
  core/base/bytes.hpp core/base/exceptions.hpp core/base/flags.hpp core/base/id.hpp
  core/base/language.hpp core/base/names.hpp core/base/reflect.hpp core/base/time.hpp
  core/trace/severity.hpp
  core/verbs/cm.hpp core/verbs/device.hpp core/verbs/errno.hpp core/verbs/ids.hpp
  core/verbs/ip_address.hpp core/verbs/mac_address.hpp core/verbs/memory.hpp
  core/verbs/qp_attributes.hpp core/verbs/socket.hpp core/verbs/work.hpp
  verbs_api/cm.hpp verbs_api/completion_queue.hpp verbs_api/connect.hpp verbs_api/device.hpp
  verbs_api/gpu.hpp verbs_api/handle.hpp verbs_api/host.hpp verbs_api/memory.hpp
  verbs_api/peer_lost.hpp verbs_api/program.hpp verbs_api/queue_pair.hpp verbs_api/result.hpp
  verbs_api/socket.hpp)
set(inner_libraries base verbs_types fabric wire trace verbs_api sim hw messages)

set(public_root ${PROJECT_BINARY_DIR}/include)

# Copies a header, and makes its includes name the copies. A user may have a core/ or a sim/ too.
function(rdmalab_publish_header source copy)
  set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${source})
  file(READ ${PROJECT_SOURCE_DIR}/${source} text)
  string(REGEX REPLACE "#include \"([^\"]+)\"" "#include <rdmalab/detail/\\1>" text "${text}")
  file(CONFIGURE OUTPUT ${public_root}/rdmalab/${copy} CONTENT "@text@" @ONLY)
endfunction()

foreach(header IN LISTS entry_headers)
  rdmalab_publish_header(include/rdmalab/${header} ${header})
endforeach()
foreach(header IN LISTS inner_headers)
  rdmalab_publish_header(${header} detail/${header})
endforeach()
configure_file(include/rdmalab/version.hpp.in ${public_root}/rdmalab/version.hpp @ONLY)
target_include_directories(rdmalab_rdmalab INTERFACE
  $<BUILD_INTERFACE:${public_root}> $<INSTALL_INTERFACE:${CMAKE_INSTALL_INCLUDEDIR}>)

# So that an optimised rdmalab can go into a shared object. With no interposition, the code is nearly
# that of a position-independent program.
foreach(name rdmalab ${inner_libraries})
  target_compile_options(rdmalab_${name} PRIVATE
    "$<$<NOT:$<CONFIG:Debug>>:-fPIC;-fno-semantic-interposition>")
endforeach()

if(NOT RDMALAB_INSTALL)
  return()
endif()

install(DIRECTORY ${public_root}/rdmalab TYPE INCLUDE COMPONENT development)
install(TARGETS rdmalab_rdmalab EXPORT rdmalab ARCHIVE COMPONENT development)
foreach(name IN LISTS inner_libraries)
  set_target_properties(rdmalab_${name} PROPERTIES EXPORT_NAME detail_${name})
  install(TARGETS rdmalab_${name} EXPORT rdmalab
          ARCHIVE DESTINATION ${CMAKE_INSTALL_LIBDIR}/rdmalab COMPONENT development)
endforeach()

include(CMakePackageConfigHelpers)
set(package_folder ${CMAKE_INSTALL_LIBDIR}/cmake/rdmalab)
install(EXPORT rdmalab NAMESPACE rdmalab:: FILE rdmalabTargets.cmake
        DESTINATION ${package_folder} COMPONENT development)
if(RDMALAB_IBVERBS AND RDMA_CORE_FOUND)
  set(with_rdma_core 1)
else()
  set(with_rdma_core 0)
endif()
set(config ${PROJECT_BINARY_DIR}/library/rdmalabConfig)
configure_file(cmake/rdmalabConfig.cmake.in ${config}.cmake @ONLY)
write_basic_package_version_file(${config}Version.cmake COMPATIBILITY SameMajorVersion)
install(FILES ${config}.cmake ${config}Version.cmake DESTINATION ${package_folder}
        COMPONENT development)
