# What `cmake --install` and CPack add to the library: the program, and all that goes with it.

set(CMAKE_INSTALL_DEFAULT_COMPONENT_NAME runtime)
set(data ${CMAKE_INSTALL_DATADIR})

install(TARGETS rdmalab)
foreach(companion rdmalab-flow-worker rdmalab-keeper rdmalab-shim)
  if(TARGET ${companion})
    install(TARGETS ${companion} DESTINATION ${CMAKE_INSTALL_LIBEXECDIR}/rdmalab)
  endif()
endforeach()
install(PROGRAMS ../scripts/softroce-vm DESTINATION ${CMAKE_INSTALL_LIBEXECDIR}/rdmalab)

install(DIRECTORY ../lessons/course ../profiles DESTINATION ${data}/rdmalab
        PATTERN CMakeLists.txt EXCLUDE)
install(DIRECTORY ../docs ../examples TYPE DOC PATTERN CMakeLists.txt EXCLUDE)
install(FILES ../README.md ../README.zh.md ../CONTRIBUTING.md ../LICENSE TYPE DOC)
install(FILES ../LICENSE TYPE DOC RENAME copyright)

add_custom_command(OUTPUT rdmalab.1.gz
  COMMAND ${CMAKE_COMMAND} -DPROGRAM=$<TARGET_FILE:rdmalab> -DVERSION=${PROJECT_VERSION}
          -DOUTPUT=${CMAKE_CURRENT_BINARY_DIR}/rdmalab.1 -P ${CMAKE_CURRENT_SOURCE_DIR}/manual.cmake
  DEPENDS rdmalab manual.cmake rdmalab.1.in
  VERBATIM)
add_custom_target(rdmalab_manual ALL DEPENDS rdmalab.1.gz)
install(FILES ${CMAKE_CURRENT_BINARY_DIR}/rdmalab.1.gz DESTINATION ${CMAKE_INSTALL_MANDIR}/man1)

install(FILES completion.bash DESTINATION ${data}/bash-completion/completions RENAME rdmalab)
install(FILES completion.fish DESTINATION ${data}/fish/vendor_completions.d RENAME rdmalab.fish)
# Debian's zsh reads the first under /usr, and the second under /usr/local, as other systems' do.
foreach(folder vendor-completions site-functions)
  install(FILES completion.zsh DESTINATION ${data}/zsh/${folder} RENAME _rdmalab)
endforeach()
install(FILES rdmalab.desktop DESTINATION ${data}/applications)
install(FILES rdmalab.svg DESTINATION ${data}/icons/hicolor/scalable/apps)

set(CPACK_GENERATOR DEB)
set(CPACK_PACKAGE_CONTACT "The rdmalab authors")
set(CPACK_PACKAGE_DESCRIPTION
"A packet-level simulator of InfiniBand, RoCE and TCP over Ethernet, with
lessons in English and Simplified Chinese, benchmarks, a way to run
unmodified verbs programs, and a C++ library.")
set(CPACK_STRIP_FILES ON)
set(CPACK_INSTALL_DEFAULT_DIRECTORY_PERMISSIONS
    OWNER_READ OWNER_WRITE OWNER_EXECUTE GROUP_READ GROUP_EXECUTE WORLD_READ WORLD_EXECUTE)
set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
set(CPACK_DEBIAN_PACKAGE_SECTION education)
set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
# Beside the libraries: what the window and the lessons need.
set(CPACK_DEBIAN_PACKAGE_DEPENDS
    "fonts-dejavu-core, fonts-wqy-microhei, ibverbs-providers, ibverbs-utils, infiniband-diags, \
perftest, iproute2")
# What programs that use the library are built with.
set(CPACK_DEBIAN_PACKAGE_RECOMMENDS
    "g++, cmake, pkgconf, libfmt-dev, libexpected-dev, nlohmann-json3-dev, libboost-context-dev, \
zlib1g-dev, libibverbs-dev, librdmacm-dev, fonts-inter, fonts-jetbrains-mono")
set(CPACK_DEBIAN_PACKAGE_SUGGESTS "qemu-system-x86, busybox-static, cpio, kmod, opensm, wireshark")
set(CPACK_SOURCE_IGNORE_FILES /build/ /\\\\.git/)
include(CPack)
