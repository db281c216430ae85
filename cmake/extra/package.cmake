# The documents that the packages carry, and the .deb. scripts/package drives this.
install(DIRECTORY conf/ansible conf/grafana conf/prometheus DESTINATION ${CMAKE_INSTALL_DOCDIR})
file(GLOB scripts CONFIGURE_DEPENDS conf/slurm/roced-* conf/kubernetes/roced-*)
install(PROGRAMS ${scripts} DESTINATION ${CMAKE_INSTALL_DATADIR}/roced)
install(FILES conf/kubernetes/node-problem-detector.json DESTINATION ${CMAKE_INSTALL_DATADIR}/roced)
file(GLOB documents CONFIGURE_DEPENDS README.md docs/*.md)
install(FILES ${documents} DESTINATION ${CMAKE_INSTALL_DOCDIR})

set(ROCED_PACKAGER "The roced contributors <roced@packages.invalid>" CACHE STRING "Who builds the packages")
set(ROCED_PACKAGE_RELEASE 1 CACHE STRING "The packages' revision of this version")
set(packaging ${PROJECT_SOURCE_DIR}/packaging)

set(CPACK_GENERATOR DEB)
set(CPACK_PACKAGE_CONTACT ${ROCED_PACKAGER})
set(CPACK_PACKAGE_VENDOR "The roced contributors")
set(CPACK_PACKAGE_DESCRIPTION_SUMMARY "daemon that keeps RDMA NICs at their declared state")
file(READ ${packaging}/description.txt CPACK_PACKAGE_DESCRIPTION)
set(CPACK_RESOURCE_FILE_LICENSE ${PROJECT_SOURCE_DIR}/LICENSE)
set(CPACK_STRIP_FILES ON)
set(CPACK_INSTALL_DEFAULT_DIRECTORY_PERMISSIONS
    OWNER_READ OWNER_WRITE OWNER_EXECUTE GROUP_READ GROUP_EXECUTE WORLD_READ WORLD_EXECUTE)
set(CPACK_PRE_BUILD_SCRIPTS ${packaging}/stage.cmake)

set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
set(CPACK_DEBIAN_PACKAGE_RELEASE ${ROCED_PACKAGE_RELEASE})
set(CPACK_DEBIAN_PACKAGE_SECTION net)
set(CPACK_DEBIAN_COMPRESSION_TYPE xz)
set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
# These are loaded at run time, so no scan finds them. libibnetdisc is only suggested, because the distribution's
# libibnetdisc5t64 would replace NVIDIA's files.
set(CPACK_DEBIAN_PACKAGE_RECOMMENDS "ibverbs-providers, libarchive13, libibverbs1, libkmod2, libpcap0.8, rdma-core")
set(CPACK_DEBIAN_PACKAGE_SUGGESTS "libibnetdisc5, mstflint, perftest, prometheus-node-exporter")
set(CPACK_DEBIAN_PACKAGE_CONTROL_EXTRA ${packaging}/deb/postinst ${packaging}/deb/prerm ${packaging}/deb/postrm)
set(CPACK_DEBIAN_PACKAGE_CONTROL_STRICT_PERMISSION ON)

include(CPack)
