rdmalab_library(panels
  SOURCES conditions.cpp landmarks.cpp layout.cpp player.cpp survey.cpp walkthrough.cpp
          fabric/cabling.cpp fabric/fabric_state.cpp fabric/fabric_words.cpp fabric/forwarding.cpp
          fabric/link_faults.cpp fabric/path_map.cpp fabric/sweep_view.cpp
          host/cpu_view.cpp host/host_panel.cpp host/kernel_view.cpp host/memory_view.cpp
          host/qp_view.cpp host/queue_view.cpp
          map/camera.cpp map/explorer.cpp map/map_layout.cpp map/map_marks.cpp map/node_names.cpp
          map/placing.cpp map/ring_placing.cpp map/structure.cpp map/tier_placing.cpp
          packets/flights.cpp packets/header_view.cpp packets/inspector.cpp
          traffic/port_record.cpp traffic/table_plot.cpp traffic/traffic.cpp
          traffic/traffic_plots.cpp
  PUBLIC rdmalab::lessons rdmalab::views)
