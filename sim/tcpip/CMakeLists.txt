target_sources(rdmalab_sim PRIVATE
  cpu.cpp kernel.cpp kernels.cpp skb.cpp udp.cpp
  devices/ethernet_device.cpp devices/gro.cpp devices/ipoib_device.cpp devices/ipoib_qp.cpp
  devices/ipoib_queries.cpp devices/management_device.cpp devices/napi.cpp devices/netdev.cpp
  ip/fragments.cpp ip/icmp.cpp ip/ip.cpp ip/neighbours.cpp ip/routes.cpp
  tcp/congestion.cpp tcp/connection.cpp tcp/connection_input.cpp tcp/cubic.cpp tcp/receiver.cpp
  tcp/scoreboard.cpp tcp/sender.cpp tcp/sender_output.cpp tcp/socket.cpp tcp/socket_events.cpp
  tcp/socket_findings.cpp tcp/stream_buffer.cpp tcp/tcp.cpp)
