target_sources(rdmalab_guest PRIVATE
  calls.cpp descriptors.cpp epoll.cpp event_files.cpp file.cpp locks.cpp paths.cpp polling.cpp
  streams.cpp tree.cpp tree_files.cpp)
