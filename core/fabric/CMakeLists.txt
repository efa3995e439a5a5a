rdmalab_library(fabric
  SOURCES builder.cpp fabric.cpp fabric_json.cpp fault.cpp link_rate.cpp load.cpp settings.cpp
          shapes.cpp
  PUBLIC rdmalab::verbs_types)
