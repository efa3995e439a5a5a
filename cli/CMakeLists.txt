find_package(CLI11 REQUIRED)

rdmalab_program(rdmalab
  SOURCES agreement.cpp arguments.cpp interrupt.cpp language.cpp main.cpp output.cpp recording.cpp
          reports.cpp settings.cpp softroce.cpp watch.cpp
          commands/authoring.cpp commands/bench.cpp commands/compare.cpp commands/doctor.cpp
          commands/fabric.cpp commands/fabric_reports.cpp commands/glossary.cpp commands/lesson.cpp
          commands/platform_export.cpp commands/program_runs.cpp commands/route.cpp commands/run.cpp
          commands/stepping.cpp commands/traffic.cpp commands/traffic_sweep.cpp
          grade/apart.cpp grade/command.cpp grade/marks.cpp grade/sheets.cpp
          kept/channel.cpp kept/commands.cpp kept/server.cpp kept/terminal.cpp
          shell/completion.cpp shell/manual.cpp
  LIBRARIES rdmalab::bench_views rdmalab::compare_views rdmalab::flow rdmalab::window rdmalab::terminal
            rdmalab::programs rdmalab::traffic_views CLI11::CLI11)
set_target_properties(rdmalab PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})
target_compile_definitions(rdmalab PRIVATE
  RDMALAB_SOFTROCE_VM="${PROJECT_SOURCE_DIR}/scripts/softroce-vm")
# Optimising CLI11 would take a large part of the whole build, to save microseconds.
set_source_files_properties(arguments.cpp PROPERTIES
  COMPILE_OPTIONS -O0 COMPILE_DEFINITIONS RDMALAB_VERSION="${PROJECT_VERSION}")
