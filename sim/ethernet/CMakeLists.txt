target_sources(rdmalab_sim PRIVATE
  buffer.cpp ethernet_mac.cpp ethernet_switch.cpp mac_pausing.cpp mac_receiving.cpp mac_sending.cpp
  mac_watch.cpp router.cpp router_neighbours.cpp thresholds.cpp topology.cpp)
