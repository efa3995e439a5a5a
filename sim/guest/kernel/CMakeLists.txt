target_sources(rdmalab_guest PRIVATE
  buffers.cpp clocks.cpp debuggers.cpp futexes.cpp hardware.cpp kernel.cpp launch.cpp lives.cpp
  loading.cpp loop.cpp memory.cpp running.cpp signal_timers.cpp signals.cpp status.cpp thread.cpp
  tracer.cpp)
