# Runs when CPack has staged the files, and does what only a .deb needs.
if(NOT CPACK_GENERATOR STREQUAL DEB)
    return()
endif()
set(usr ${CPACK_TEMPORARY_DIRECTORY}/usr)

# CPack's own search would read the CUDA module too, and so require CUDA's libraries of everyone.
execute_process(COMMAND dpkg-shlibdeps -O loadline libloadline.so
                WORKING_DIRECTORY ${CPACK_LOADLINE_BUILD} OUTPUT_VARIABLE found ERROR_VARIABLE complaint)
if(NOT found)
    message(FATAL_ERROR "dpkg-shlibdeps found no dependencies: ${complaint}")
endif()
string(REGEX REPLACE "shlibs:Depends=([^\n]*)\n" "\\1" CPACK_DEBIAN_PACKAGE_DEPENDS "${found}")

# The format insists on a maintainer, which is whoever builds the package.
if(DEFINED ENV{DEBFULLNAME} AND DEFINED ENV{DEBEMAIL})
    set(CPACK_DEBIAN_PACKAGE_MAINTAINER "$ENV{DEBFULLNAME} <$ENV{DEBEMAIL}>")
else()
    set(CPACK_DEBIAN_PACKAGE_MAINTAINER "Local build <root@localhost>")
endif()

# Debian's zsh looks in a folder of its own.
file(RENAME ${usr}/share/zsh/site-functions ${usr}/share/zsh/vendor-completions)
execute_process(COMMAND gzip -9 --no-name ${usr}/share/man/man1/loadline.1 COMMAND_ERROR_IS_FATAL ANY)
