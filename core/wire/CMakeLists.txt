find_package(ZLIB REQUIRED)

rdmalab_library(wire
  SOURCES cm.cpp cursor.cpp dissect.cpp label.cpp mad.cpp packet.cpp roce.cpp sa.cpp smp.cpp
          smp_attributes.cpp transport.cpp
  PUBLIC rdmalab::fabric
  PRIVATE ZLIB::ZLIB)
