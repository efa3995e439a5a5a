# Builds the profiles into rdmalab_fabric, as C++ initialisers, each {"path", "contents"}.

file(GLOB profile_paths CONFIGURE_DEPENDS *.json)
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${profile_paths})
set(entries "")
foreach(path IN LISTS profile_paths)
  cmake_path(GET path FILENAME name)
  file(READ ${path} contents)
  string(APPEND entries "{\"profiles/${name}\", R\"profile(${contents})profile\"sv},\n")
endforeach()
file(CONFIGURE OUTPUT profile_files.inc CONTENT "@entries@" @ONLY)

target_include_directories(rdmalab_fabric PRIVATE ${CMAKE_CURRENT_BINARY_DIR})
