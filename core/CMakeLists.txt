find_package(fmt REQUIRED)

add_subdirectory(base)
add_subdirectory(verbs)
add_subdirectory(fabric)
add_subdirectory(wire)
add_subdirectory(trace)
