rdmalab_library(fabric
  SOURCES builder.cpp capture.cpp capture_names.cpp fabric.cpp fabric_json.cpp fault.cpp
          ibnetdiscover.cpp link_rate.cpp load.cpp settings.cpp shapes.cpp
  PUBLIC rdmalab::verbs_types)
