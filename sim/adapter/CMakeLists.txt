target_sources(rdmalab_sim PRIVATE
  adapter.cpp arrivals.cpp
  addressing/gid_table.cpp addressing/next_hop.cpp addressing/path.cpp addressing/path_checks.cpp
  addressing/peers.cpp
  datapath/datapath.cpp datapath/prefetching.cpp datapath/transmitter.cpp
  memory/keys.cpp memory/race_detector.cpp
  transport/congestion.cpp transport/dcqcn.cpp transport/queue_pair.cpp
  transport/queue_pair_dma.cpp transport/queue_pair_verbs.cpp transport/requester.cpp
  transport/requester_doorbell.cpp transport/requester_reliability.cpp transport/responder.cpp
  transport/responder_execution.cpp transport/scoreboard.cpp transport/selective_repeat.cpp
  verbs/completion_queue.cpp verbs/receive_queue.cpp verbs/verbs.cpp verbs/verbs_memory.cpp
  verbs/verbs_queries.cpp)
