foreach(kind message translation)
  file(GLOB files CONFIGURE_DEPENDS ${kind}s/*.json)
  add_custom_command(OUTPUT ${kind}_files.inc
    COMMAND ${CMAKE_COMMAND} "-DFILES=${files}" -DFOLDER=views/${kind}s -DOUTPUT=${kind}_files.inc
            -P ${CMAKE_CURRENT_SOURCE_DIR}/embed_messages.cmake
    DEPENDS ${files} embed_messages.cmake
    VERBATIM)
endforeach()
# Compilers take far longer strings than the standard asks of them.
set_source_files_properties(catalogue.cpp translation.cpp
  PROPERTIES COMPILE_OPTIONS -Wno-overlength-strings)

# All that the library needs of the views: findings in words.
rdmalab_library(messages
  SOURCES catalogue.cpp findings.cpp translation.cpp
          text/unicode.cpp
          ${CMAKE_CURRENT_BINARY_DIR}/message_files.inc
          ${CMAKE_CURRENT_BINARY_DIR}/translation_files.inc
  PUBLIC rdmalab::trace)
target_include_directories(rdmalab_messages PRIVATE ${CMAKE_CURRENT_BINARY_DIR})

if(NOT RDMALAB_PROGRAM)
  return()
endif()

pkg_check_modules(md4c REQUIRED IMPORTED_TARGET md4c)
rdmalab_library(views
  SOURCES glossary.cpp
          calls/c_code.cpp calls/calls.cpp calls/cm_calls.cpp calls/socket_calls.cpp
          drawing/palette.cpp drawing/plot.cpp drawing/plot_scale.cpp drawing/plot_svg.cpp
          drawing/polyline.cpp
          story/extent.cpp story/ladder.cpp story/layers.cpp story/narration.cpp
          story/network_sentences.cpp story/packet_kinds.cpp story/sentences.cpp
          story/trace_index.cpp
          text/csv.cpp text/line_breaking.cpp text/markdown.cpp text/markup.cpp
  PUBLIC rdmalab::messages
  PRIVATE PkgConfig::md4c)

add_subdirectory(terminal)
add_subdirectory(bench)
add_subdirectory(traffic)
add_subdirectory(compare)

add_subdirectory(panels)
add_subdirectory(workbench)
