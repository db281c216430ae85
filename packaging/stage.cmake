# Run by CPack on the staged tree: what Debian expects beyond a plain install.
set(share ${CPACK_TEMPORARY_DIRECTORY}/usr/share)

function(compress)
    execute_process(COMMAND gzip -9n ${ARGN} COMMAND_ERROR_IS_FATAL ANY)
endfunction()

file(GLOB pages ${share}/man/man*/*)
compress(${pages})

configure_file(${CPACK_RESOURCE_FILE_LICENSE} ${share}/doc/roced/copyright COPYONLY NO_SOURCE_PERMISSIONS)
configure_file(${CMAKE_CURRENT_LIST_DIR}/deb/lintian-overrides ${share}/lintian/overrides/roced
    COPYONLY NO_SOURCE_PERMISSIONS)

string(TIMESTAMP date "%a, %d %b %Y %H:%M:%S +0000" UTC)
file(WRITE ${share}/doc/roced/changelog.Debian
    "roced (${CPACK_PACKAGE_VERSION}-${CPACK_DEBIAN_PACKAGE_RELEASE}) unstable; urgency=medium\n\n"
    "  * Build of roced ${CPACK_PACKAGE_VERSION}. The changes are in its git history.\n\n"
    " -- ${CPACK_PACKAGE_CONTACT}  ${date}\n")
compress(${share}/doc/roced/changelog.Debian)
