# The libraries that only some verbs need. rocectl loads them at run time, so only their headers are used here.

# optional_library(NAME PURPOSE MODULE...): defines HAVE_NAME as 0 or 1.
function(optional_library name purpose)
    string(TOUPPER ${name} upper)
    set(ROCED_${upper} AUTO CACHE STRING "Use ${name}, for ${purpose}: ON, OFF or AUTO")
    if(ROCED_${upper} STREQUAL AUTO)
        pkg_check_modules(${upper} QUIET ${ARGN})
    elseif(ROCED_${upper})
        pkg_check_modules(${upper} REQUIRED ${ARGN})
    endif()

    if(ROCED_${upper} AND ${upper}_FOUND)
        target_compile_definitions(cli PUBLIC HAVE_${upper}=1)
        target_include_directories(cli SYSTEM PRIVATE ${${upper}_INCLUDE_DIRS})
    else()
        target_compile_definitions(cli PUBLIC HAVE_${upper}=0)
        message(NOTICE "Building without ${name}, and so without ${purpose}.")
    endif()
endfunction()

optional_library(libarchive "rocectl bundle" libarchive)
optional_library(libpcap "rocectl neighbors --pcap" libpcap>=1.9.1)
optional_library(libkmod "doctor's check of the installed driver" libkmod)
# 1.11 is that of rdma-core 32.
optional_library(libibverbs "the raw Ethernet test, and GIDs as applications see them" libibverbs>=1.11)
optional_library(libibnetdisc "rocectl fabric and doctor's InfiniBand checks" libibnetdisc libibmad libibumad)
