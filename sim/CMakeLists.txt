find_package(Boost 1.74 CONFIG REQUIRED COMPONENTS context)

rdmalab_library(sim
  SOURCES
    engine/fiber.cpp engine/scheduler.cpp
    link/faults.cpp link/knowledge.cpp link/node.cpp link/packet.cpp link/port.cpp link/world.cpp
    switch/switch.cpp
    subnet/agent.cpp subnet/attributes.cpp subnet/manager.cpp subnet/routing.cpp
    subnet/smp_client.cpp subnet/administrator.cpp
    cm/address_plan.cpp cm/connection_manager.cpp cm/handshake.cpp cm/mad_sender.cpp cm/queries.cpp
    adapter/adapter.cpp adapter/completion_queue.cpp adapter/dma.cpp adapter/execution.cpp
    adapter/keys.cpp adapter/queue_pair.cpp adapter/queue_pair_verbs.cpp adapter/race_detector.cpp
    adapter/receive_queue.cpp adapter/reliability.cpp adapter/requester.cpp adapter/responder.cpp
    adapter/transmitter.cpp adapter/verbs.cpp
    host/local_memory.cpp host/open_device.cpp host/process.cpp
    network.cpp simulation.cpp
  PUBLIC rdmalab::verbs_api
  PRIVATE Boost::context)
