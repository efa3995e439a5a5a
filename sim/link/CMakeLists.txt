target_sources(rdmalab_sim PRIVATE
  arbiter.cpp blockage.cpp faults.cpp knowledge.cpp lane.cpp link.cpp mac.cpp node.cpp packet.cpp
  partition_table.cpp pkey_refusals.cpp port.cpp port_events.cpp port_traffic.cpp port_watch.cpp
  sampler.cpp world.cpp)
