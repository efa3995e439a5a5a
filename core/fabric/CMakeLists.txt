rdmalab_library(fabric
  SOURCES adapter_keys.cpp address_plan.cpp aliases.cpp builder.cpp cable.cpp capture.cpp
          capture_names.cpp fabric.cpp fabric_json.cpp fault.cpp field_keys.cpp hpcc.cpp
          iblinkinfo.cpp ibnetdiscover.cpp kernel_settings.cpp link_keys.cpp link_rate.cpp load.cpp
          name_index.cpp negotiation.cpp node_keys.cpp partition.cpp partitions_conf.cpp
          port_list.cpp reading.cpp scanner.cpp segments.cpp settings.cpp shapes.cpp subnet_keys.cpp
          subnets.cpp writers.cpp
  PUBLIC rdmalab::verbs_types)
