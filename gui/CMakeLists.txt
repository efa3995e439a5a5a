# The panels need no toolkit, so that they can be exported from any build. Only the window does.
find_package(Threads REQUIRED)
rdmalab_library(gui
  SOURCES compare/comparison.cpp compare/headers.cpp compare/lanes.cpp compare/pages.cpp
          compare/setup.cpp compare/view.cpp
          dialogs/agreement.cpp dialogs/conditions.cpp dialogs/dialogs.cpp dialogs/glossary.cpp
          dialogs/lists.cpp dialogs/menu.cpp
          drawing/canvas.cpp drawing/focus.cpp drawing/prose.cpp drawing/widgets.cpp
          export/exporting.cpp export/page.cpp export/page_text.cpp export/page_views.cpp
          export/pictures.cpp export/svg_canvas.cpp
          fabric/buffers.cpp fabric/headers.cpp fabric/link_panel.cpp fabric/map.cpp
          fabric/map_labels.cpp fabric/map_style.cpp fabric/map_wires.cpp fabric/node_panel.cpp
          fabric/overviews.cpp fabric/path.cpp fabric/plots.cpp fabric/workspace.cpp
          panels/details.cpp panels/frame.cpp panels/header_bar.cpp panels/hosts.cpp
          panels/inspector.cpp panels/ladder.cpp panels/lesson.cpp panels/lesson_calls.cpp
          panels/lesson_changes.cpp panels/lesson_table.cpp panels/presenter.cpp
          panels/run_status.cpp panels/terminal.cpp panels/transport_bar.cpp
          session/bindings.cpp session/changes.cpp session/commands.cpp session/files.cpp
          session/hardware_run.cpp session/opening.cpp session/preferences.cpp session/session.cpp
          workbench/dialogs.cpp workbench/editor.cpp workbench/fields.cpp workbench/keys.cpp
          workbench/panel.cpp workbench/saving.cpp workbench/steps.cpp workbench/workbench.cpp
  PUBLIC rdmalab::compare_views rdmalab::panels rdmalab::workbench
  PRIVATE Threads::Threads)
set_source_files_properties(session/hardware_run.cpp PROPERTIES
  COMPILE_DEFINITIONS RDMALAB_SOFTROCE_VM="${PROJECT_SOURCE_DIR}/scripts/softroce-vm")

# A lesson's web page holds these. Its security policy names the script by its hash.
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS export/page.css export/page.js)
file(READ export/page.css page_style)
file(READ export/page.js page_script)
string(SHA256 page_script_sha256 "${page_script}")
configure_file(export/page_files.inc.in page_files.inc @ONLY)
target_include_directories(rdmalab_gui PRIVATE ${CMAKE_CURRENT_BINARY_DIR})

add_subdirectory(window)
