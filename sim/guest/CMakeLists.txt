if(NOT CMAKE_SYSTEM_PROCESSOR MATCHES "^(x86_64|AMD64)$")
  rdmalab_library(guest SOURCES unsupported.cpp PUBLIC rdmalab::sim)
  return()
endif()

rdmalab_library(guest SOURCES machine.cpp session.cpp sysfs.cpp PUBLIC rdmalab::sim)

foreach(part kernel shim files verbs net cm mad callers)
  add_subdirectory(${part})
endforeach()
