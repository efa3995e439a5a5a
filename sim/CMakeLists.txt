find_package(Boost 1.74 CONFIG REQUIRED COMPONENTS context)

rdmalab_library(sim
  SOURCES fault_injector.cpp ip_route.cpp network.cpp operator.cpp simulation.cpp
  PUBLIC rdmalab::verbs_api
  PRIVATE Boost::context)

foreach(part engine link ethernet switch agent subnet sa adapter tcpip cm host traffic)
  add_subdirectory(${part})
endforeach()
if(RDMALAB_PROGRAM)
  add_subdirectory(flow)
  add_subdirectory(guest)
endif()
