target_sources(rdmalab_guest PRIVATE channel.cpp id_commands.cpp replies.cpp)
