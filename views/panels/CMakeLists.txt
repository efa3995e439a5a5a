rdmalab_library(panels
  SOURCES fabric_map.cpp host_panel.cpp inspector.cpp layout.cpp memory_view.cpp player.cpp
          qp_view.cpp walkthrough.cpp
  PUBLIC rdmalab::lessons rdmalab::views)
