find_package(nlohmann_json 3.10 REQUIRED)
find_package(Threads REQUIRED)

rdmalab_library(base
  SOURCES errors.cpp file_format.cpp files.cpp installation.cpp json.cpp json_text.cpp notices.cpp
          output_file.cpp parallel.cpp process.cpp text.cpp typed_text.cpp units.cpp user_folders.cpp
  PUBLIC fmt::fmt Threads::Threads
  PRIVATE $<BUILD_INTERFACE:nlohmann_json::nlohmann_json>)

# Relative to the program, so that an installation can be moved.
foreach(place LIBEXEC DATA)
  file(RELATIVE_PATH way ${CMAKE_INSTALL_FULL_BINDIR} ${CMAKE_INSTALL_FULL_${place}DIR}/rdmalab)
  set_property(SOURCE installation.cpp APPEND PROPERTY COMPILE_DEFINITIONS RDMALAB_${place}="${way}")
endforeach()
