target_sources(rdmalab_guest PRIVATE
  addresses.cpp calls.cpp datagram_socket.cpp host_files.cpp ip_socket.cpp link_ioctls.cpp links.cpp
  names.cpp netlink.cpp ping_socket.cpp rights.cpp socket.cpp stream_socket.cpp unix_socket.cpp)
