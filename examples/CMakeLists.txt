foreach(example rdma_write connect_by_address counter_under_loss sockets)
  rdmalab_program(example_${example} SOURCES ${example}.cpp LIBRARIES rdmalab::rdmalab)
  set_target_properties(example_${example} PROPERTIES OUTPUT_NAME ${example})
endforeach()

if(RDMA_CORE_FOUND)
  rdmalab_verbs_program(example_late_receive late_receive.c)
  set_target_properties(example_late_receive PROPERTIES OUTPUT_NAME late_receive)
endif()
