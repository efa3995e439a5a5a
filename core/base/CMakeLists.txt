find_package(nlohmann_json 3.10 REQUIRED)
find_package(Threads REQUIRED)

rdmalab_library(base
  SOURCES errors.cpp file_format.cpp files.cpp json.cpp json_text.cpp notices.cpp parallel.cpp
          process.cpp text.cpp units.cpp user_folders.cpp
  PUBLIC fmt::fmt Threads::Threads
  PRIVATE nlohmann_json::nlohmann_json)
