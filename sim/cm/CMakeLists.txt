target_sources(rdmalab_sim PRIVATE
  addresses.cpp connection_manager.cpp datagrams.cpp handshake.cpp interfaces.cpp mad_sender.cpp
  queries.cpp roce.cpp)
