add_subdirectory(bench)
add_subdirectory(traffic)
add_subdirectory(compare)
add_subdirectory(programs)

rdmalab_library(lessons
  SOURCES lesson.cpp progress.cpp progress_file.cpp
          format/course.cpp format/definition.cpp format/fabrics.cpp format/folder.cpp
          format/keys.cpp format/problems.cpp format/prose.cpp format/reader.cpp format/schema.cpp
          format/spelling.cpp format/starter.cpp format/wording.cpp
          runner/checks.cpp runner/commands.cpp runner/comparing.cpp runner/console.cpp
          runner/event_pattern.cpp runner/results.cpp runner/run.cpp runner/run_file.cpp
          runner/stage.cpp runner/step_runner.cpp
          steps/actions.cpp steps/arguments.cpp steps/calls.cpp steps/changes.cpp
          steps/cm_calls.cpp steps/ip_tools.cpp steps/ports.cpp steps/socket_calls.cpp
          steps/tools.cpp
          workloads/benchmarks.cpp workloads/collectives.cpp workloads/comparisons.cpp
          workloads/connection.cpp workloads/counter.cpp workloads/flows.cpp workloads/grades.cpp
          workloads/incast.cpp workloads/memory.cpp workloads/peers.cpp workloads/sockets.cpp
          workloads/workloads.cpp
          grading/exercise.cpp grading/submissions.cpp grading/trials.cpp
  PUBLIC rdmalab::bench rdmalab::programs rdmalab::trace
  PRIVATE rdmalab::fabric rdmalab::flow rdmalab::hw rdmalab::sim rdmalab::traffic)

set_source_files_properties(format/course.cpp PROPERTIES
  COMPILE_DEFINITIONS RDMALAB_COURSE_SOURCE="${CMAKE_CURRENT_SOURCE_DIR}/course")
