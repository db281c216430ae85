# Warnings, hardening and sanitizers.
include(CheckCCompilerFlag)
include(CheckPIESupported)

check_pie_supported()
set(CMAKE_POSITION_INDEPENDENT_CODE ON)

add_compile_options(-Wall -Wextra -Wformat=2 -Wshadow -Wstrict-prototypes -Wmissing-prototypes -Wundef
    -Wpointer-arith -Wwrite-strings -Wvla -Wimplicit-fallthrough -Wno-missing-field-initializers
    -fstack-protector-strong -fstack-clash-protection -ffunction-sections -fdata-sections
    -ffile-prefix-map=${PROJECT_SOURCE_DIR}/=)
add_link_options(LINKER:-z,relro,-z,now,--as-needed,--gc-sections)

check_c_compiler_flag(-fcf-protection HAVE_CF_PROTECTION)
if(HAVE_CF_PROTECTION)
    add_compile_options(-fcf-protection)
endif()

if(ROCED_WERROR)
    add_compile_options(-Werror)
endif()

if(ROCED_SANITIZE)
    add_compile_options(-fsanitize=address,undefined -fno-sanitize-recover=all -fno-omit-frame-pointer)
    add_link_options(-fsanitize=address,undefined)
elseif(NOT CMAKE_BUILD_TYPE STREQUAL Debug AND NOT CMAKE_C_FLAGS MATCHES _FORTIFY_SOURCE)
    add_compile_options(-U_FORTIFY_SOURCE -D_FORTIFY_SOURCE=2)
endif()
