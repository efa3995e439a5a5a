rdmalab_library(gui SOURCES absent.cpp PUBLIC rdmalab::trace)
