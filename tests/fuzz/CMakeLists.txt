file(GLOB sources CONFIGURE_DEPENDS *.c)
if(EASEY_SANITIZE)
    add_executable(fuzz ${sources})
    target_link_options(fuzz PRIVATE -fsanitize=fuzzer)
else()
    # Compiled here only to be checked.
    add_library(fuzz OBJECT ${sources})
endif()
target_link_libraries(fuzz PRIVATE layer_cli PkgConfig::ARCHIVE)
