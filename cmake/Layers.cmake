# add_layer(NAME DIRECTORY [USES layers] [LINKS libraries] [NEEDS generated targets])
#
# Makes the library layer_NAME. Its headers are reached as "NAME/header.h" through a link that only
# its users get on their include path, so an include against the order of the layers does not compile.
function(add_layer name directory)
    cmake_parse_arguments(PARSE_ARGV 2 LAYER "" "" "USES;LINKS;NEEDS")
    file(GLOB sources CONFIGURE_DEPENDS ${directory}/*.c)
    set(headers ${PROJECT_BINARY_DIR}/layers/${name})
    file(MAKE_DIRECTORY ${headers})
    file(CREATE_LINK ${PROJECT_SOURCE_DIR}/${directory} ${headers}/${name} SYMBOLIC)

    set(library layer_${name})
    add_library(${library} STATIC ${sources})
    target_include_directories(${library} PUBLIC ${headers})
    target_include_directories(${library} SYSTEM PRIVATE ${EASEY_GENERATED})
    list(TRANSFORM LAYER_USES PREPEND layer_)
    target_link_libraries(${library} PUBLIC ${LAYER_USES} ${LAYER_LINKS})
    if(LAYER_NEEDS)
        add_dependencies(${library} ${LAYER_NEEDS})
    endif()
    if(EASEY_SANITIZE)
        # An empty list ends at NULL + 0, which clang would count as an overflow.
        set(flags -fsanitize=address,undefined,fuzzer-no-link -fno-sanitize=pointer-overflow
                  -fno-sanitize-recover=all -fno-omit-frame-pointer)
        target_compile_options(${library} PUBLIC ${flags})
        target_link_options(${library} PUBLIC ${flags})
    else()
        target_compile_options(${library} PRIVATE ${EASEY_WARNINGS})
    endif()
endfunction()
