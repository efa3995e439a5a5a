rdmalab_library(flow
  SOURCES flow_engine.cpp loads.cpp model.cpp platform.cpp refusals.cpp route.cpp solver.cpp
  PUBLIC rdmalab::sim)

# Only the worker links SimGrid, whose thirty libraries would slow the start of every command.
option(RDMALAB_SIMGRID "Build the flow engine's worker if SimGrid is installed" ON)
if(RDMALAB_SIMGRID)
  # 3.30 never tells of the end of a transfer that no actor waits for.
  pkg_check_modules(SIMGRID IMPORTED_TARGET simgrid>=3.32)
endif()

if(RDMALAB_SIMGRID AND SIMGRID_FOUND)
  rdmalab_program(rdmalab-flow-worker SOURCES worker.cpp LIBRARIES PkgConfig::SIMGRID)
  target_include_directories(rdmalab-flow-worker PRIVATE ${PROJECT_SOURCE_DIR})
  target_compile_options(rdmalab-flow-worker PRIVATE $<$<CONFIG:Release>:-O1>)
  set_target_properties(rdmalab-flow-worker PROPERTIES
    RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})
  add_dependencies(rdmalab_flow rdmalab-flow-worker)
  target_compile_definitions(rdmalab_flow PRIVATE
    RDMALAB_BUILT_WORKER="$<TARGET_FILE:rdmalab-flow-worker>")
else()
  target_compile_definitions(rdmalab_flow PRIVATE RDMALAB_BUILT_WORKER="")
endif()
