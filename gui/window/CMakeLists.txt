option(RDMALAB_GUI "Build the window if its libraries are installed" ON)
if(RDMALAB_GUI)
  # Debian describes Dear ImGui to pkg-config only, and conda-forge's CMake package asks for
  # Vulkan's headers. Both have the GLFW and OpenGL 3 backends inside the library.
  find_path(RDMALAB_IMGUI_INCLUDE_DIR imgui.h PATH_SUFFIXES imgui)
  find_library(RDMALAB_IMGUI_LIBRARY imgui)
  # GLFW is first, so that the one beside a newer Dear ImGui is found before the system's.
  pkg_check_modules(WINDOW IMPORTED_TARGET GLOBAL glfw3 fontconfig freetype2 gl stb)
endif()

if(NOT (RDMALAB_GUI AND RDMALAB_IMGUI_INCLUDE_DIR AND RDMALAB_IMGUI_LIBRARY AND WINDOW_FOUND))
  message(STATUS "Building without the window: it needs RDMALAB_GUI, Dear ImGui, GLFW, OpenGL, "
                 "Fontconfig, FreeType and stb")
  rdmalab_library(window SOURCES absent.cpp PUBLIC rdmalab::gui)
  return()
endif()
message(STATUS "Dear ImGui: ${RDMALAB_IMGUI_LIBRARY}")

add_library(rdmalab::imgui UNKNOWN IMPORTED GLOBAL)
set_target_properties(rdmalab::imgui PROPERTIES IMPORTED_LOCATION ${RDMALAB_IMGUI_LIBRARY})
target_link_libraries(rdmalab::imgui INTERFACE PkgConfig::WINDOW ${CMAKE_DL_LIBS})
foreach(folder . backends misc/freetype)
  if(IS_DIRECTORY ${RDMALAB_IMGUI_INCLUDE_DIR}/${folder})
    target_include_directories(rdmalab::imgui INTERFACE ${RDMALAB_IMGUI_INCLUDE_DIR}/${folder})
  endif()
endforeach()

rdmalab_library(window
  SOURCES folder_watch.cpp font_files.cpp fonts.cpp interruption.cpp screen.cpp toolkit.cpp
          window.cpp window_canvas.cpp window_canvas_input.cpp
  PUBLIC rdmalab::gui
  PRIVATE rdmalab::imgui)
