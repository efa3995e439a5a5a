rdmalab_library(fabric
  SOURCES adapter_keys.cpp address_plan.cpp aliases.cpp builder.cpp cable.cpp captures/capture.cpp
          captures/capture_names.cpp captures/iblinkinfo.cpp captures/ibnetdiscover.cpp
          captures/ibnetdiscover_ports.cpp captures/port_list.cpp captures/scanner.cpp
          dot_writer.cpp fabric.cpp fault.cpp field_keys.cpp hpcc.cpp ibnetdiscover_writer.cpp
          json_reader.cpp json_writer.cpp kernel_settings.cpp link_keys.cpp link_rate.cpp load.cpp
          name_index.cpp negotiation.cpp node_keys.cpp partition.cpp partitions_conf.cpp pcie.cpp
          profile.cpp reading.cpp segments.cpp settings.cpp shapes.cpp subnet_keys.cpp subnets.cpp
  PUBLIC rdmalab::verbs_types)
